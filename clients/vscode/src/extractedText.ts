// Opens the text of the active Word file or PDF in the background, and reloads it on each save.
import {
  Disposable,
  EventEmitter,
  languages,
  RelativePattern,
  type TextDocument,
  Uri,
  window,
  workspace,
} from "vscode";
import type { ClientManager } from "./clientManager";
import { type DraftTracker, findOpenDocument, getExtractedTextUri } from "./drafts";
import { DRAFT_SCHEME, draftTextRequest } from "./protocol";

/** Word saves by writing a temporary file and renaming twice, so the file briefly is missing. */
const SAVE_DEBOUNCE_MS = 400;

/** Opens `uri` with word wrap, because extracted text has one paragraph per line. */
export async function openWrappedDocument(uri: Uri): Promise<TextDocument> {
  const document = await workspace.openTextDocument(uri);
  if (document.languageId !== "plaintext") return document;
  return languages.setTextDocumentLanguage(document, "plagls-source");
}

function watchFile(uri: Uri, listener: () => void): Disposable {
  let debounceTimer: NodeJS.Timeout | undefined;
  const handleEvent = (changedUri: Uri) => {
    if (changedUri.fsPath !== uri.fsPath) return;
    clearTimeout(debounceTimer);
    debounceTimer = setTimeout(listener, SAVE_DEBOUNCE_MS);
  };
  // The file's name could contain glob syntax.
  const pattern = new RelativePattern(Uri.joinPath(uri, ".."), "*");
  const watcher = workspace.createFileSystemWatcher(pattern);
  return Disposable.from(
    watcher,
    watcher.onDidCreate(handleEvent),
    watcher.onDidChange(handleEvent),
    watcher.onDidDelete(handleEvent),
    // A network drive may send no events.
    window.onDidChangeWindowState(({ focused }) => focused && handleEvent(uri)),
    new Disposable(() => clearTimeout(debounceTimer)),
  );
}

export function registerExtractedText(manager: ClientManager, tracker: DraftTracker): Disposable {
  const changeEmitter = new EventEmitter<Uri>();
  const watchers = new Map<string, Disposable>();
  const pendingUris = new Set<string>();

  const provideTextDocumentContent = async (uri: Uri) => {
    const client = await manager.waitForClient();
    if (manager.address) throw new Error("A course daemon checks only text files");
    if (!watchers.has(uri.toString())) {
      const watcher = watchFile(uri.with({ scheme: "file" }), () => changeEmitter.fire(uri));
      watchers.set(uri.toString(), watcher);
    }
    return (await client.sendRequest(draftTextRequest, { uri: uri.toString() })).text;
  };

  // VS Code closes a document that no editor shows after a few minutes, and this reopens it.
  const openCurrentDraft = async () => {
    const draft = tracker.currentDraft;
    const { client } = manager;
    if (draft?.kind !== "binary" || !client || manager.address) return;
    const uri = getExtractedTextUri(draft.uri);
    if (findOpenDocument(uri) || pendingUris.has(uri.toString())) return;
    pendingUris.add(uri.toString());
    await openWrappedDocument(uri).catch((error) => client.error(`Cannot open ${uri}`, error));
    pendingUris.delete(uri.toString());
  };

  return Disposable.from(
    workspace.registerTextDocumentContentProvider(DRAFT_SCHEME, {
      onDidChange: changeEmitter.event,
      provideTextDocumentContent,
    }),
    tracker.onDidChange(() => setTimeout(openCurrentDraft)),
    workspace.onDidCloseTextDocument(({ uri, isClosed }) => {
      if (!isClosed) return; // only its language changed
      watchers.get(uri.toString())?.dispose();
      watchers.delete(uri.toString());
    }),
    new Disposable(() => Disposable.from(...watchers.values()).dispose()),
  );
}
