// The language client's WebSocket, which reconnects with exponential backoff.

import type { LSPClient } from "@codemirror/lsp-client";

const MIN_RETRY_DELAY_MS = 500;
const MAX_RETRY_DELAY_MS = 15_000;
const STABLE_CONNECTION_MS = 5000; // a connection that lasts this long resets the backoff

export type ConnectionState = "connecting" | "online" | "offline" | "expired";

/** `onChange` also receives the server's reason for closing the socket, if it gave one. */
export function maintainConnection(
  client: LSPClient,
  url: string,
  onChange: (state: ConnectionState, reason?: string) => void,
): void {
  let retryDelay = MIN_RETRY_DELAY_MS;
  let retryTimer: number | undefined;

  function openSocket(): void {
    clearTimeout(retryTimer);
    retryTimer = undefined;
    const socket = new WebSocket(new URL(url, location.href).href.replace(/^http/, "ws"));
    const listeners = new AbortController();
    const options = { signal: listeners.signal };
    let openTime = Number.POSITIVE_INFINITY;

    function handleOpen(): void {
      openTime = performance.now();
      client.connect({
        send: (message) => socket.readyState === WebSocket.OPEN && socket.send(message),
        subscribe: (handler) => socket.addEventListener("message", (e) => handler(e.data), options),
        unsubscribe: () => {}, // `listeners` is aborted instead
      });
      onChange("online");
    }

    async function handleClose(reason: string): Promise<void> {
      listeners.abort();
      socket.close();
      client.disconnect();
      onChange("offline", reason);
      if (performance.now() - openTime > STABLE_CONNECTION_MS) retryDelay = MIN_RETRY_DELAY_MS;
      if (await isSessionExpired()) return onChange("expired");
      // The jitter spreads a class's reconnections after the server restarts.
      retryTimer = setTimeout(openSocket, retryDelay * (0.5 + Math.random()));
      retryDelay = Math.min(2 * retryDelay, MAX_RETRY_DELAY_MS);
    }

    socket.addEventListener("open", handleOpen, options);
    socket.addEventListener("close", (event) => handleClose(event.reason), options);
    // A socket can take minutes to detect a lost network.
    addEventListener("offline", () => handleClose(""), options);
  }

  addEventListener("online", () => retryTimer !== undefined && openSocket());
  openSocket();
}

/** A WebSocket does not expose the status of a refused handshake, so request the page instead. */
async function isSessionExpired(): Promise<boolean> {
  const signal = AbortSignal.timeout(MAX_RETRY_DELAY_MS);
  const response = await fetch(location.href, { signal }).catch(() => null);
  return response?.status === 401 || response?.status === 403;
}
