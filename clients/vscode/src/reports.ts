// The commands that export a report, and a copy of a Word file with comments.
import { homedir } from "node:os";
import { parse } from "node:path";
import { commands, env, ProgressLocation, Uri, window, workspace } from "vscode";
import type { ClientManager } from "./clientManager";
import { isProseDocument } from "./documentSelector";
import { type Draft, getExtractedTextUri, getFileName, isWordDraft } from "./drafts";
import { getErrorMessage } from "./errorMessage";
import { showPlainMessage } from "./messages";
import { reportRequest } from "./protocol";

/** A local server reports on the saved file, with the files that it includes. */
async function saveDraft(draft: Draft): Promise<void> {
  if (draft.kind === "binary") return;
  const document = draft.kind === "text" ? draft.document : draft.notebook;
  if (document.isUntitled && draft.kind === "notebook") throw new Error("Save the notebook first");
  const dirtyParts = workspace.textDocuments.filter(
    (part) => part.isDirty && part.uri.scheme === "file" && isProseDocument(part),
  );
  if (document.isUntitled || !(document.isDirty || dirtyParts.length)) return;
  const answer = await window.showInformationMessage(
    "A report covers saved files. Save your drafts first?",
    { modal: true },
    "Save and Export",
  );
  if (!answer) throw new Error("The draft has unsaved changes");
  for (const part of new Set([document, ...dirtyParts])) {
    if (part.isDirty && !(await part.save())) throw new Error("A draft could not be saved");
  }
}

async function requestReport(manager: ClientManager, draft: Draft, format: "html" | "docx") {
  const client = await manager.waitForClient();
  const uri = draft.kind === "text" ? draft.uri : getExtractedTextUri(draft.uri);
  if (!manager.address) await saveDraft(draft);
  if (!manager.isDocumentSynced(await workspace.openTextDocument(uri))) {
    throw new Error("This file is not sent to the course daemon");
  }
  const { content, summary } = await window.withProgress(
    { location: ProgressLocation.Window, title: "plagls: writing the report" },
    () => client.sendRequest(reportRequest, { textDocument: { uri: uri.toString() }, format }),
  );
  return { data: Buffer.from(content, "base64"), summary };
}

/** A remote window's files are on another machine, where no application can be started. */
function openInApplication(uri: Uri): Thenable<unknown> {
  return env.remoteName ? commands.executeCommand("revealInExplorer", uri) : env.openExternal(uri);
}

function showFailure(error: unknown): void {
  void showPlainMessage("warning", `Nothing was exported. ${getErrorMessage(error)}.`);
}

export async function exportReport(manager: ClientManager, draft?: Draft): Promise<void> {
  try {
    if (!draft) throw new Error("Open a draft first");
    const { data, summary } = await requestReport(manager, draft, "html");
    const directory =
      draft.uri.scheme === "file"
        ? Uri.joinPath(draft.uri, "..")
        : (workspace.workspaceFolders?.[0]?.uri ?? Uri.file(homedir()));
    const target = await window.showSaveDialog({
      title: "Export Report",
      saveLabel: "Export",
      defaultUri: Uri.joinPath(directory, `${parse(getFileName(draft.uri)).name}-report.html`),
      filters: { "HTML report": ["html"] },
    });
    if (!target) return;
    if (target.fsPath === draft.uri.fsPath) throw new Error("The report would replace the draft");
    await workspace.fs.writeFile(target, data);
    const message = `Saved ${getFileName(target)}: ${summary}. A report includes ignored passages.`;
    if (await showPlainMessage("information", message, "Open")) await openInApplication(target);
  } catch (error) {
    showFailure(error);
  }
}

/** An earlier copy is never replaced, because the user may have edited it. */
async function findUnusedCopyUri(uri: Uri): Promise<Uri> {
  const { name, ext } = parse(getFileName(uri));
  for (let number = 1; ; number++) {
    const suffix = number > 1 ? `-${number}` : "";
    const candidate = Uri.joinPath(uri, "..", `${name}-checked${suffix}${ext}`);
    const status = await workspace.fs.stat(candidate).then(undefined, () => undefined);
    if (!status) return candidate;
  }
}

export async function openAnnotatedCopy(manager: ClientManager, draft?: Draft): Promise<void> {
  if (!draft || !isWordDraft(draft)) return exportReport(manager, draft);
  try {
    const { data, summary } = await requestReport(manager, draft, "docx");
    const target = await findUnusedCopyUri(draft.uri);
    await workspace.fs.writeFile(target, data);
    void showPlainMessage("information", `Saved ${getFileName(target)}: ${summary}.`);
    await openInApplication(target);
  } catch (error) {
    showFailure(error);
  }
}
