// Restricts the quick fixes that a course daemon may offer.
import { CodeAction, type Command, type Uri, WorkspaceEdit } from "vscode";

const ALLOWED_COMMANDS = ["plagls.ignorePassage", "plagls.ignoreSource", "plagls.restore"];

/** Returns the actions that only run an allowed command, or only edit the text of `uri`. */
export function filterCodeActions(actions: (CodeAction | Command)[], uri: Uri): CodeAction[] {
  return actions.filter((action): action is CodeAction => {
    if (!(action instanceof CodeAction)) return false;
    if (action.command && !ALLOWED_COMMANDS.includes(action.command.command)) return false;
    if (!action.edit) return true;
    // A WorkspaceEdit does not list its file operations, so copy the text edits to a new one.
    const textEdits = action.edit.get(uri);
    action.edit = new WorkspaceEdit();
    action.edit.set(uri, textEdits);
    return textEdits.length > 0;
  });
}
