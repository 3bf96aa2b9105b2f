"""`textDocument/definition`, which opens the source at the matched passage."""

from plagls.lsp.session import ClientSession
from plagls.lsp.types import Location, TextDocumentPositionParams
from plagls.services.scheduler import WorkKind


async def handle_definition(
    session: ClientSession, params: TextDocumentPositionParams
) -> Location | None:
    document = session.get_document(params.text_document.uri)
    if not document or not session.can_open_sources:
        return None
    locator = document.last_check.source_locator
    if not locator or not (source_and_span := document.find_source_at(params.position)):
        return None
    source, _ = source_and_span
    return await session.cpu_quota.run_in_pool(
        WorkKind.FILE_IO, locator.get_location, source, session.position_encoding
    )
