// A way to connect to a server: a subprocess's stdio, or a course daemon's socket.
import type { Readable, Writable } from "node:stream";
import type { LanguageClient, LanguageClientOptions } from "vscode-languageclient/node";
import type { StartupError } from "./startupError";

export interface StreamPair {
  reader: Readable;
  writer: Writable;
  close(): void;
}

export interface Transport {
  /** The course daemon's address. Undefined for a local server. */
  address?: string;
  /** Shown beside the server's own notices. */
  notice?: string;
  clientOptions: LanguageClientOptions;
  openStreams(signal: AbortSignal): Promise<StreamPair>;
  /** Sends what the editor has stored for this server, once `client` is running. */
  restoreState(client: LanguageClient): void;
  /** Returns a StartupError if a retry cannot resolve `error`. */
  classifyError?(error: unknown): StartupError | undefined;
}
