"""`workspace/executeCommand`: reindexing, and the commands of the quick fixes."""

import msgspec

from plagls.lsp.handlers.references import reindex_references
from plagls.lsp.handlers.suppressions import SUPPRESSION_COMMANDS, execute_suppression_command
from plagls.lsp.jsonrpc import ErrorCode, ResponseError
from plagls.lsp.session import ClientSession
from plagls.lsp.types import ExecuteCommandParams, JsonObject, TextDocumentRangeParams

REINDEX_COMMAND = "plagls.reindex"
APPLY_EDIT_COMMAND = "plagls.applyEdit"
COMMANDS = (REINDEX_COMMAND, *SUPPRESSION_COMMANDS, APPLY_EDIT_COMMAND)


async def handle_execute_command(
    session: ClientSession, params: ExecuteCommandParams
) -> JsonObject | None:
    argument = next(iter(params.arguments or ()), None)
    if params.command == REINDEX_COMMAND:
        return await reindex_references(session)
    if params.command == APPLY_EDIT_COMMAND:
        await session.endpoint.send_request("workspace/applyEdit", {"edit": argument})
    elif params.command in SUPPRESSION_COMMANDS:
        try:
            target = msgspec.convert(argument, TextDocumentRangeParams)
        except msgspec.ValidationError:
            message = "Pass the arguments that the code action gave."
            raise ResponseError(ErrorCode.INVALID_PARAMS, message) from None
        await execute_suppression_command(session, params.command, target)
    else:
        raise ResponseError(ErrorCode.INVALID_PARAMS, f"The commands are {', '.join(COMMANDS)}.")
    return None
