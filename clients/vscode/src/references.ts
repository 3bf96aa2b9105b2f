// The commands that choose, add to and re-index the reference directory.
import { isAbsolute, relative, sep } from "node:path";
import {
  ConfigurationTarget,
  type Memento,
  ProgressLocation,
  type Uri,
  window,
  workspace,
} from "vscode";
import { ExecuteCommandRequest } from "vscode-languageclient/node";
import type { ClientManager } from "./clientManager";
import { getErrorMessage } from "./errorMessage";
import { showPlainMessage } from "./messages";
import { addReferencesRequest } from "./protocol";
import { REFERENCES_STATE_KEY } from "./settings";

export async function reindexReferences(manager: ClientManager): Promise<void> {
  try {
    const client = await manager.waitForClient();
    // The server reports the result with window/showMessage.
    await client.sendRequest(ExecuteCommandRequest.type, { command: "plagls.reindex" });
  } catch (error) {
    void showPlainMessage("warning", `Nothing was re-indexed. ${getErrorMessage(error)}.`);
  }
}

/** Copies `files`, or else those that the user picks, to the references of `draftUri`. */
export async function addReferences(
  manager: ClientManager,
  draftUri: Uri | undefined,
  files: Uri[] | undefined,
): Promise<void> {
  try {
    const client = await manager.waitForClient();
    if (manager.address)
      throw new Error(`The course at ${manager.address} provides the references`);
    let scope = draftUri;
    if (scope?.scheme !== "file" && (workspace.workspaceFolders?.length ?? 0) > 1) {
      scope = (await window.showWorkspaceFolderPick())?.uri;
      if (!scope) return;
    }
    files ??= await window.showOpenDialog({
      title: "Choose the files to copy to the reference folder",
      openLabel: "Add Reference",
      canSelectMany: true,
    });
    if (!files?.length) return;
    const params = { files: files.map(String), scopeUri: scope?.toString() };
    const { summary } = await window.withProgress(
      { location: ProgressLocation.Window, title: "plagls: adding references" },
      () => client.sendRequest(addReferencesRequest, params),
    );
    void showPlainMessage("information", `References: ${summary}.`);
  } catch (error) {
    void showPlainMessage("warning", `Adding references failed. ${getErrorMessage(error)}.`);
  }
}

/** Returns `target` relative to `directory`, or undefined if `target` is outside it. */
function getRelativePath(directory: Uri, target: Uri): string | undefined {
  const path = relative(directory.fsPath, target.fsPath);
  const segments = path.split(sep);
  return isAbsolute(path) || segments[0] === ".." ? undefined : segments.join("/");
}

export async function chooseReferenceDirectory(
  manager: ClientManager,
  state: Memento,
): Promise<void> {
  manager.ensureStarted();
  if (manager.address) {
    void window.showInformationMessage(
      `The course at ${manager.address} provides the references. To use your own, run "plagls: Choose Where Drafts Are Checked".`,
    );
    return;
  }
  const workspaceFolders = workspace.workspaceFolders ?? [];
  const workspaceFolder =
    workspaceFolders.length > 1 ? await window.showWorkspaceFolderPick() : workspaceFolders[0];
  if (!workspaceFolder && workspaceFolders.length) return;
  const [selectedUri] =
    (await window.showOpenDialog({
      title: "Choose the folder that contains the references",
      openLabel: "Use as References",
      defaultUri: workspaceFolder?.uri,
      canSelectFiles: false,
      canSelectFolders: true,
    })) ?? [];
  if (!selectedUri) return;

  if (!workspaceFolder) {
    await state.update(REFERENCES_STATE_KEY, [selectedUri.fsPath]);
    manager.restartClient();
  } else if (getRelativePath(selectedUri, workspaceFolder.uri) !== undefined) {
    void window.showWarningMessage(
      `${selectedUri.fsPath} contains the workspace folder, and references are never checked. Choose a folder that contains only references.`,
    );
  } else {
    const path = getRelativePath(workspaceFolder.uri, selectedUri) ?? selectedUri.fsPath;
    const settings = workspace.getConfiguration("plagls", workspaceFolder);
    await settings.update("references", [path], ConfigurationTarget.WorkspaceFolder);
  }
}
