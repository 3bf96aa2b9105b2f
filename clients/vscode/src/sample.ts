// Opens a copy of the sample course in a new window.
import { cp, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { commands, type ExtensionContext, Uri, window, workspace } from "vscode";

const SAMPLE_DIRECTORY_NAME = "plagls-sample";
/** package.json activates the extension in a workspace that contains this file. */
const MARKER_FILE_NAME = ".plagls-sample";

function getSampleUri(context: ExtensionContext): Uri {
  return Uri.file(join(context.globalStorageUri.fsPath, SAMPLE_DIRECTORY_NAME));
}

export async function openSample(context: ExtensionContext): Promise<void> {
  const sampleUri = getSampleUri(context);
  // force: false preserves the user's earlier edits.
  await cp(context.asAbsolutePath("dist/sample"), sampleUri.fsPath, {
    recursive: true,
    force: false,
  });
  await writeFile(join(sampleUri.fsPath, MARKER_FILE_NAME), "");
  await commands.executeCommand("vscode.openFolder", sampleUri, { forceNewWindow: true });
}

/** Opens essay.md if this is the window that `openSample` opened. */
export function showSampleEssay(context: ExtensionContext): void {
  const essayUri = Uri.joinPath(getSampleUri(context), "essay.md");
  if (workspace.getWorkspaceFolder(essayUri)?.name === SAMPLE_DIRECTORY_NAME) {
    void window.showTextDocument(essayUri);
  }
}
