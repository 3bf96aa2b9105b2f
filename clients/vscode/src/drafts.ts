// A draft is what the user sees as one file: a text document, a Word file or PDF, or a notebook.
import {
  Disposable,
  EventEmitter,
  type NotebookDocument,
  type Tab,
  type TextDocument,
  Uri,
  window,
  workspace,
} from "vscode";
import type { ClientManager } from "./clientManager";
import { isProseDocument } from "./documentSelector";
import { DRAFT_SCHEME } from "./protocol";

const BINARY_EXTENSION = /\.(docx|docm|dotx|doc|odt|rtf|pdf|pptx|odp)$/i;

export type Draft =
  | { kind: "text"; uri: Uri; document: TextDocument }
  | { kind: "binary"; uri: Uri }
  | { kind: "notebook"; uri: Uri; notebook: NotebookDocument };

export function getFileName(uri: Uri): string {
  return uri.path.slice(uri.path.lastIndexOf("/") + 1);
}

export function isWordDraft(draft: Draft | undefined): boolean {
  return draft?.kind === "binary" && /\.(docx|docm|dotx)$/i.test(draft.uri.path);
}

/** Returns the URI of the read-only text that the server extracts from the file at `uri`. */
export function getExtractedTextUri(uri: Uri): Uri {
  return uri.with({ scheme: DRAFT_SCHEME });
}

export function findOpenDocument(uri: Uri): TextDocument | undefined {
  return workspace.textDocuments.find((document) => document.uri.toString() === uri.toString());
}

/** Returns the open text documents that hold the prose of `draft`. */
export function getDraftDocuments(draft: Draft): TextDocument[] {
  if (draft.kind === "text") return [draft.document];
  const documents =
    draft.kind === "binary"
      ? [findOpenDocument(getExtractedTextUri(draft.uri))]
      : draft.notebook.getCells().map((cell) => cell.document);
  return documents.filter((document) => document !== undefined).filter(isProseDocument);
}

/** A Word file has no text editor, so only its tab shows that it is open. */
function getBinaryFileUri(tab: Tab | undefined): Uri | undefined {
  const uri = (tab?.input as { uri?: unknown } | undefined)?.uri;
  if (!(uri instanceof Uri && ["file", DRAFT_SCHEME].includes(uri.scheme))) return undefined;
  return BINARY_EXTENSION.test(uri.path) ? uri.with({ scheme: "file" }) : undefined;
}

export function getActiveDraft(): Draft | undefined {
  const binaryUri = getBinaryFileUri(window.tabGroups.activeTabGroup.activeTab);
  if (binaryUri) return { kind: "binary", uri: binaryUri };
  const notebook = window.activeNotebookEditor?.notebook;
  if (notebook) return { kind: "notebook", uri: notebook.uri, notebook };
  const document = window.activeTextEditor?.document;
  const isTextDraft = document && ["file", "untitled"].includes(document.uri.scheme);
  return isTextDraft && isProseDocument(document)
    ? { kind: "text", uri: document.uri, document }
    : undefined;
}

function isDraftOpen(draft: Draft): boolean {
  if (draft.kind === "text") return !draft.document.isClosed;
  if (draft.kind === "notebook") return !draft.notebook.isClosed;
  return window.tabGroups.all
    .flatMap((group) => group.tabs)
    .some((tab) => getBinaryFileUri(tab)?.toString() === draft.uri.toString());
}

/** Tracks the last active draft. Activating a source, which is unchecked, does not replace it. */
export class DraftTracker implements Disposable {
  currentDraft?: Draft;

  private readonly changeEmitter = new EventEmitter<void>();
  /** Fires when the active draft, or the status of any document, may have changed. */
  readonly onDidChange = this.changeEmitter.event;
  private readonly subscription: Disposable;

  constructor(private readonly manager: ClientManager) {
    const events = [
      manager.onDidChange,
      window.onDidChangeActiveTextEditor,
      window.onDidChangeActiveNotebookEditor,
      window.tabGroups.onDidChangeTabs,
      window.tabGroups.onDidChangeTabGroups,
      workspace.onDidOpenTextDocument,
      workspace.onDidCloseTextDocument,
    ];
    this.subscription = Disposable.from(...events.map((event) => event(() => this.updateDraft())));
    this.updateDraft();
  }

  dispose(): void {
    this.subscription.dispose();
  }

  private updateDraft(): void {
    const draft = getActiveDraft();
    if (draft && !this.mayBeSource(draft)) this.currentDraft = draft;
    if (this.currentDraft && !isDraftOpen(this.currentDraft)) this.currentDraft = undefined;
    this.changeEmitter.fire();
  }

  private mayBeSource(draft: Draft): boolean {
    if (draft.kind !== "text" || !this.manager.isDocumentSynced(draft.document)) return false;
    return (this.manager.getStatus(draft.uri)?.state ?? "unchecked") === "unchecked";
  }
}
