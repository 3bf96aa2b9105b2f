// Supervises one language client across crashes, restarts and changes of transport.
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import {
  commands,
  EventEmitter,
  type LogOutputChannel,
  languages,
  type TextDocument,
  Uri,
} from "vscode";
import { CloseAction, ErrorAction, ErrorCodes, LanguageClient } from "vscode-languageclient/node";
import { getErrorMessage } from "./errorMessage";
import { type Status, statusNotification } from "./protocol";
import { StartupError } from "./startupError";
import type { Transport } from "./transport";

const MAX_CONSECUTIVE_CRASHES = 5;
/** A session that lasts this long resets the crash count and the backoff. */
const STABLE_SESSION_MS = 60_000;
const INITIAL_BACKOFF_MS = 500;
const MAX_BACKOFF_MS = 15_000;
const RESTART_ACTION = { title: "Try Again", command: "plagls.restart" };

/** Logs errors without the library's notification per attempt: the status bar shows them. */
class SilentLanguageClient extends LanguageClient {
  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }
}

export class ClientManager {
  client?: LanguageClient;
  address?: string;
  notice?: string;
  startupError?: StartupError;
  isStarted = false;

  private readonly changeEmitter = new EventEmitter<void>();
  readonly onDidChange = this.changeEmitter.event;
  private readonly statusByUri = new Map<string | undefined, Status>();
  private abortController = new AbortController();
  private supervisorTask = Promise.resolve();

  constructor(
    private readonly createTransport: () => Promise<Transport>,
    private readonly log: LogOutputChannel,
  ) {}

  /** Returns the latest status of the document at `uri` or, without `uri`, of the workspace. */
  getStatus(uri?: Uri): Status | undefined {
    return this.statusByUri.get(uri?.toString());
  }

  deleteStatus(uri: Uri): void {
    this.statusByUri.delete(uri.toString());
  }

  /** Whether `document` matches the client's document selector, and so is sent to the server. */
  isDocumentSynced(document: TextDocument): boolean {
    const selector = this.client?.clientOptions.documentSelector ?? [];
    const codeSelector = this.client?.protocol2CodeConverter.asDocumentSelector(selector) ?? [];
    return languages.match(codeSelector, document) > 0;
  }

  ensureStarted(): void {
    if (!this.isStarted) this.restartClient();
  }

  /** Starts the client if need be. Throws the StartupError if it cannot run. */
  async waitForClient(): Promise<LanguageClient> {
    this.ensureStarted();
    while (!this.client) {
      if (this.startupError) throw this.startupError;
      await new Promise<void>((resolve) => {
        const subscription = this.onDidChange(() => resolve(subscription.dispose()));
      });
    }
    return this.client;
  }

  restartClient(): void {
    this.isStarted = true;
    const previousTask = this.stopClient();
    this.abortController = new AbortController();
    const { signal } = this.abortController;
    this.supervisorTask = previousTask.then(() => this.runSupervisorLoop(signal));
  }

  stopClient(): Promise<void> {
    this.abortController.abort();
    return this.supervisorTask;
  }

  private publishState(error?: StartupError): void {
    if (error && error.message !== this.startupError?.message) this.log.warn(error.message);
    this.startupError = error;
    void commands.executeCommand("setContext", "plagls.running", this.client !== undefined);
    this.changeEmitter.fire();
  }

  private async runSupervisorLoop(signal: AbortSignal): Promise<void> {
    let crashCount = 0;
    let backoffMs = INITIAL_BACKOFF_MS;
    this.address = undefined;
    this.publishState();
    while (!signal.aborted) {
      const startTime = Date.now();
      let transport: Transport | undefined;
      let failure: unknown;
      try {
        transport = await this.createTransport();
        this.address = transport.address;
        this.notice = transport.notice;
        await this.runSession(transport, signal);
      } catch (error) {
        failure = error;
      }
      if (signal.aborted) return;

      const fatalError =
        failure instanceof StartupError ? failure : transport?.classifyError?.(failure);
      if (fatalError) return this.publishState(fatalError);
      if (Date.now() - startTime > STABLE_SESSION_MS) {
        crashCount = 0;
        backoffMs = INITIAL_BACKOFF_MS;
      }
      const reason = failure ? getErrorMessage(failure) : "The connection closed";
      // An unreachable course daemon is retried indefinitely; a dropped session counts as a crash.
      if (!(failure && this.address)) crashCount += 1;
      if (crashCount >= MAX_CONSECUTIVE_CRASHES) {
        const message = `The server stopped ${crashCount} times in a row: ${reason}. Run "plagls: Show Log" for details.`;
        return this.publishState(new StartupError("stopped", message, RESTART_ACTION));
      }
      const label = this.address ? "reconnecting" : "restarting";
      const message = `Nothing is being checked. ${reason}.`;
      this.publishState(new StartupError(label, message, RESTART_ACTION));
      // Jitter keeps a daemon's clients from all reconnecting at once.
      await sleep(backoffMs * (1 + Math.random() / 2), undefined, { signal }).catch(() => {});
      backoffMs = Math.min(backoffMs * 2, MAX_BACKOFF_MS);
    }
  }

  /** Returns when the connection closes. Throws if `initialize` did not complete. */
  private async runSession(transport: Transport, signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    const streams = await transport.openStreams(signal);
    const listenerController = new AbortController();
    const sessionEnd = Promise.race([
      once(streams.reader, "close"),
      signal.aborted || once(signal, "abort", { signal: listenerController.signal }),
    ]).catch(() => {});
    const client = new SilentLanguageClient("plagls", "plagls", async () => streams, {
      ...transport.clientOptions,
      initializationOptions: {
        ...transport.clientOptions.initializationOptions,
        status: true,
        sourceText: true,
        storesSuppressions: true,
      },
      outputChannel: this.log,
      initializationFailedHandler: () => false,
      errorHandler: {
        error: () => ({ action: ErrorAction.Continue, handled: true }),
        closed: () => ({ action: CloseAction.DoNotRestart, handled: true }),
      },
    });
    client.onNotification(statusNotification, (status) => {
      this.statusByUri.set(status.uri ? Uri.parse(status.uri).toString() : undefined, status);
      this.changeEmitter.fire();
    });
    try {
      await Promise.race([client.start(), sessionEnd]).catch((error) => {
        if (error?.code !== ErrorCodes.PendingResponseRejected) throw error;
      });
      if (!client.isRunning()) throw new Error("The server disconnected during initialization");
      transport.restoreState(client);
      this.client = client;
      this.publishState();
      await sessionEnd;
    } finally {
      listenerController.abort();
      this.client = undefined;
      await client.dispose().catch(() => {});
      streams.close();
      this.statusByUri.clear();
    }
  }
}
