// The draft page: a CodeMirror editor that is a client of the course's language server.

import { history, historyKeymap, insertNewline, standardKeymap } from "@codemirror/commands";
import { LSPClient, LSPPlugin } from "@codemirror/lsp-client";
import { EditorView, keymap, placeholder, type ViewUpdate } from "@codemirror/view";
import type * as lsp from "vscode-languageserver-protocol";
import { type ConnectionState, maintainConnection } from "./connection.ts";
import { getElement } from "./dom.ts";
import { DraftStore } from "./draftStore.ts";
import { downloadText, initializeFileUpload } from "./files.ts";
import { findingTooltip } from "./findingDetail.ts";
import { findingList } from "./findingList.ts";
import { applyDiagnostics, findingsField } from "./findings.ts";
import { type PageState, renderStatus, type ServerStatus } from "./status.ts";

const DRAFT_URI = "untitled:draft.txt";
const DID_CHANGE_SUPPRESSIONS = "plagls/didChangeSuppressions";
const REQUEST_TIMEOUT_MS = 600_000; // `initialize` may wait for the readings to be indexed
const SAVE_INTERVAL_MS = 400; // Safari allows 100 calls of replaceState in 30 s
const SYNC_INTERVAL_MS = 1000; // for keystrokes; any other change is sent at once
const PENDING_DELAY_MS = 300; // a faster check does not change the status line

interface SuppressionChange {
  added?: unknown[];
  removed?: unknown[];
}

const container = getElement("editor");
const { storageKey = "", styleNonce = "", socketUrl = "" } = container.dataset;
const store = new DraftStore(storageKey);
const initialDraft = store.loadDraft();
let { ignoreEntries } = initialDraft;
let saveTimer: number | undefined;
let syncTimer: number | undefined;
let nextSyncTime = 0;
let pendingTimer: number | undefined;
const pageState: PageState = {
  connection: "connecting",
  serverStatus: null,
  serverMessage: "",
  isCheckPending: true,
  isEmpty: !initialDraft.text,
  findingCount: 0,
};

const client: LSPClient = new LSPClient({
  timeout: REQUEST_TIMEOUT_MS,
  initializationOptions: { status: true, storesSuppressions: true },
  extensions: [
    {
      clientCapabilities: {
        textDocument: {
          publishDiagnostics: { versionSupport: true },
          codeAction: {
            codeActionLiteralSupport: { codeActionKind: { valueSet: ["quickfix"] } },
            isPreferredSupport: true,
          },
        },
      },
    },
  ],
  notificationHandlers: {
    "textDocument/publishDiagnostics": (_, params: lsp.PublishDiagnosticsParams) => {
      if (applyDiagnostics(view, params)) {
        clearTimeout(pendingTimer);
        pendingTimer = undefined;
        const findings = view.state.field(findingsField).filter((f) => f.severity !== "hint");
        updateState({ isCheckPending: false, findingCount: findings.length, serverMessage: "" });
      }
      return true;
    },
    "plagls/status": (_, serverStatus: ServerStatus) => {
      if (serverStatus.uri) updateState({ serverStatus });
      return true;
    },
    "window/showMessage": (_, { message }: lsp.ShowMessageParams) => {
      updateState({ serverMessage: message.replace(/^plagls: /, "") });
      return true;
    },
    [DID_CHANGE_SUPPRESSIONS]: (_, { added = [], removed = [] }: SuppressionChange) => {
      const removedKeys = new Set(removed.map((entry) => JSON.stringify(entry)));
      const entries = [...ignoreEntries, ...added];
      setIgnoreEntries(entries.filter((entry) => !removedKeys.has(JSON.stringify(entry))));
      saveDraft();
      return true;
    },
  },
});

const view: EditorView = new EditorView({
  parent: container,
  doc: initialDraft.text,
  extensions: [
    EditorView.cspNonce.of(styleNonce),
    EditorView.lineWrapping,
    EditorView.perLineTextDirection.of(true),
    EditorView.contentAttributes.of({
      "aria-label": "Your draft",
      tabindex: "0",
      spellcheck: "true",
      autocapitalize: "sentences",
    }),
    placeholder("Type or paste your draft here."),
    history(),
    keymap.of([{ key: "Enter", run: insertNewline }, ...standardKeymap, ...historyKeymap]),
    client.plugin(DRAFT_URI, "plaintext"),
    findingsField,
    findingTooltip,
    findingList,
    EditorView.updateListener.of(handleUpdate),
  ],
});

function updateState(changes: Partial<PageState>): void {
  renderStatus(Object.assign(pageState, changes));
}

function handleUpdate({ docChanged, state, transactions }: ViewUpdate): void {
  if (!docChanged) return;
  const isKeystroke = transactions.every(
    (transaction) => transaction.isUserEvent("input.type") || transaction.isUserEvent("delete"),
  );
  if (isKeystroke) syncTimer ??= setTimeout(sendChanges, nextSyncTime - performance.now());
  else sendChanges();
  if (!transactions.every((transaction) => transaction.isUserEvent("othertab"))) {
    saveTimer ??= setTimeout(saveDraft, SAVE_INTERVAL_MS);
  }
  // The previous result was for no text, so it must not be shown for this text.
  const isCheckPending = pageState.isCheckPending || pageState.isEmpty;
  updateState({ isEmpty: !state.doc.length, isCheckPending });
}

function sendChanges(): void {
  clearTimeout(syncTimer);
  syncTimer = undefined;
  if (pageState.connection !== "online" || LSPPlugin.get(view)?.unsyncedChanges.empty) return;
  nextSyncTime = performance.now() + SYNC_INTERVAL_MS;
  pendingTimer ??= setTimeout(updateState, PENDING_DELAY_MS, { isCheckPending: true });
  client.sync();
}

function handleConnectionChange(connection: ConnectionState, reason = ""): void {
  const serverMessage = reason || pageState.serverMessage;
  updateState({ connection, serverStatus: null, serverMessage, isCheckPending: true });
  if (connection !== "online") return;
  sendSuppressionChange({ added: ignoreEntries });
  sendChanges();
}

function saveDraft(): void {
  clearTimeout(saveTimer);
  saveTimer = undefined;
  const isDurable = store.saveDraft({ text: view.state.doc.toString(), ignoreEntries });
  getElement("storage-warning").hidden = isDurable;
}

function savePendingChanges(): void {
  if (saveTimer !== undefined) saveDraft();
}

function setIgnoreEntries(entries: unknown[]): void {
  ignoreEntries = entries;
  getElement("restore-ignored").hidden = !entries.length;
}

function sendSuppressionChange(change: SuppressionChange): void {
  const isEmpty = !change.added?.length && !change.removed?.length;
  if (pageState.connection === "online" && !isEmpty) {
    client.notification(DID_CHANGE_SUPPRESSIONS, change);
  }
}

function replaceIgnoreEntries(entries: unknown[]): void {
  if (JSON.stringify(entries) === JSON.stringify(ignoreEntries)) return;
  sendSuppressionChange({ removed: ignoreEntries });
  sendSuppressionChange({ added: entries });
  setIgnoreEntries(entries);
}

function replaceText(insert: string, userEvent: string): void {
  view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert }, userEvent });
}

function restoreIgnoredPassages(): void {
  replaceIgnoreEntries([]);
  saveDraft();
  view.focus();
}

store.addChangeListener((draft) => {
  if (draft.text !== view.state.doc.toString()) replaceText(draft.text, "othertab");
  replaceIgnoreEntries(draft.ignoreEntries);
});
getElement("restore-ignored").addEventListener("click", restoreIgnoredPassages);
getElement("clear-draft").addEventListener("click", () => {
  if (view.state.doc.length) getElement<HTMLDialogElement>("clear-dialog").showModal();
});
getElement("confirm-clear").addEventListener("click", () => {
  replaceText("", "delete");
  restoreIgnoredPassages();
});
getElement("download-draft").addEventListener("click", () => {
  downloadText(view.state.doc.toString(), "draft.txt");
});
// In `pagehide`, it is too late to change the history entry.
addEventListener("beforeunload", savePendingChanges);
document.addEventListener("visibilitychange", savePendingChanges);
initializeFileUpload(savePendingChanges);
setIgnoreEntries(ignoreEntries);
maintainConnection(client, socketUrl, handleConnectionChange);
