"""LSP's base protocol: JSON-RPC messages with a Content-Length header, on a byte stream."""

import asyncio
import json
import re
from typing import Any

import msgspec

from plagls.core.errors import PlaglsError
from plagls.lsp.types import JsonObject

_CONTENT_LENGTH = re.compile(rb"content-length: *(\d{1,18})\r\n", re.IGNORECASE)
_SURROGATE = re.compile("[\ud800-\udfff]")


def encode_message(fields: JsonObject) -> bytes:
    """Return the header and body of a message with `fields` and the JSON-RPC version."""
    message = {"jsonrpc": "2.0", **fields}
    try:
        body = msgspec.json.encode(message)
    except UnicodeEncodeError:  # a file name that is not UTF-8
        body = _encode_replacing_surrogates(msgspec.to_builtins(message))
    return b"Content-Length: %d\r\n\r\n%b" % (len(body), body)


def decode_body(body: bytes) -> Any:
    """Raise ValueError if `body` is not JSON."""
    try:
        try:
            return msgspec.json.decode(body)
        except ValueError:  # an editor's buffer may contain a lone surrogate
            message = json.loads(body.decode(errors="replace"))
            return msgspec.json.decode(_encode_replacing_surrogates(message))
    except RecursionError:
        raise ValueError("the JSON is nested too deeply") from None


async def read_body(reader: asyncio.StreamReader, max_bytes: int | None = None) -> bytes | None:
    """Return the next message's body, or None if the stream has ended or is not LSP.

    `max_bytes` marks the peer as untrusted, so its header must start as LSP's does. A browser
    always starts with an HTTP request line, so no web page can deliver a message.
    """
    try:
        header = await reader.readuntil(b"\r\n\r\n")
        if max_bytes is not None and not header.lower().startswith(b"content-"):
            return None
        length = int(match[1]) if (match := _CONTENT_LENGTH.search(header)) else 0
        if max_bytes is not None and length > max_bytes:
            raise PlaglsError(
                f"A message of {length:,} bytes is over this course daemon's limit of "
                f"{max_bytes:,}. Split the document, or check it with a plagls of your own."
            )
        return await reader.readexactly(length)
    except asyncio.IncompleteReadError, asyncio.LimitOverrunError, OSError:
        return None


def _encode_replacing_surrogates(message: object) -> bytes:
    """U+FFFD is as long as a lone surrogate in every position encoding, so offsets are kept."""
    return _SURROGATE.sub("\ufffd", json.dumps(message, ensure_ascii=False)).encode()
