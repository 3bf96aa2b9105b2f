"""Responses that a browser saves as a file."""

import re
from urllib.parse import quote

from starlette.responses import Response

_UNSAFE_CHARACTER = re.compile(r'[\x00-\x1f\x7f"*/:<>?\\|]')


def create_download(content: str | bytes, file_name: str, media_type: str) -> Response:
    encoded_name = quote(_UNSAFE_CHARACTER.sub("_", file_name), safe="", errors="replace")
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{encoded_name}"}
    return Response(content, headers=headers, media_type=media_type)
