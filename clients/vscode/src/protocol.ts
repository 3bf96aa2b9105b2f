// plagls's LSP extensions. docs/protocol.md describes each message.
import {
  NotificationType,
  type Range,
  RequestType,
  type TextDocumentIdentifier,
  type TextDocumentPositionParams,
} from "vscode-languageclient/node";

export interface Status {
  uri: string | null;
  state: "indexing" | "ready" | "empty" | "unchecked" | "error";
  message: string;
  compared: string;
  similarity: number | null;
  warnings: number | null;
  notices: string[];
  ignored?: number;
  nearbyReferences?: string | null;
}

export interface Finding {
  code: string;
  severity: "warning" | "information" | "hint";
  attribution: "none" | "cited" | "quoted" | "quoted-and-cited";
  message: string;
  text: string;
  range: Range;
  place?: string | null;
  ignoredBy?: "passage" | "source" | "comment";
  source: { name: string; place: string | null; path: string | null } | null;
}

export interface IgnoreEntry {
  text?: string;
  path?: string;
  document?: string;
  code?: string;
}

export interface Comparison {
  uri: string;
  range: Range;
  sourceRange: Range;
  shared: Range[];
  sourceShared: Range[];
}

export const statusNotification = new NotificationType<Status>("plagls/status");
export const findingsRequest = new RequestType<
  { textDocument: TextDocumentIdentifier },
  { findings: Finding[]; ignored?: Finding[] } | null,
  void
>("plagls/findings");
export const comparisonRequest = new RequestType<
  TextDocumentPositionParams,
  Comparison | null,
  void
>("plagls/comparison");
export const sourceTextRequest = new RequestType<{ uri: string }, { text: string }, void>(
  "plagls/sourceText",
);
export const draftTextRequest = new RequestType<{ uri: string }, { text: string }, void>(
  "plagls/draftText",
);
export const reportRequest = new RequestType<
  { textDocument: TextDocumentIdentifier; format: "html" | "docx" },
  { content: string; summary: string },
  void
>("plagls/report");
export const addReferencesRequest = new RequestType<
  { files: string[]; scopeUri?: string },
  { summary: string },
  void
>("plagls/addReferences");
export const useReferencesRequest = new RequestType<{ uri: string }, null, void>(
  "plagls/useReferences",
);
export const suppressionsNotification = new NotificationType<{
  added?: IgnoreEntry[];
  removed?: IgnoreEntry[];
}>("plagls/didChangeSuppressions");

export const DRAFT_SCHEME = "plagls-draft";
export const SOURCE_SCHEME = "plagls-source";
export const INVALID_TOKEN_CODE = 4001;
