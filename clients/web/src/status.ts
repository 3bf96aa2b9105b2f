// The status line. It reports no matches only for text that has been compared with something.

import type { ConnectionState } from "./connection.ts";
import { createElement, getElement } from "./dom.ts";

/** The parameters of `plagls/status`. */
export interface ServerStatus {
  uri?: string | null;
  state: "error" | "indexing" | "ready" | "empty" | "unchecked";
  message: string;
  notices?: string[];
}

export interface PageState {
  connection: ConnectionState;
  serverStatus: ServerStatus | null;
  serverMessage: string; // an error, or the reason for closing the connection
  isCheckPending: boolean;
  isEmpty: boolean;
  findingCount: number; // without hints
}

type Tone = "neutral" | "success" | "warning" | "danger";

function describeState(state: PageState): [Tone, string] {
  const { connection, serverStatus, findingCount } = state;
  if (connection === "expired") {
    return [
      "danger",
      "Not checked: your session has ended. Open this page from your course again.",
    ];
  }
  if (connection === "offline") return ["danger", "Offline. Checking resumes when you reconnect."];
  if (connection === "connecting" || !serverStatus) return ["neutral", "Connecting"];
  switch (serverStatus.state) {
    case "error":
    case "unchecked":
      return ["danger", `Not checked. ${serverStatus.message}`];
    case "empty":
      return ["warning", "Nothing to compare with: the course has no readable public reading."];
    case "indexing":
      return ["neutral", "Checking: the readings are being prepared"];
  }
  if (state.isEmpty) return ["neutral", "Ready"];
  if (state.isCheckPending) return ["neutral", "Checking"];
  if (!findingCount) return ["success", "Nothing to fix was found in the public readings"];
  return ["warning", `${findingCount} ${findingCount === 1 ? "passage" : "passages"} to look at`];
}

/** Both elements are live regions, so each is changed only if its text differs. */
export function renderStatus(state: PageState): void {
  const [tone, text] = describeState(state);
  const status = getElement("status");
  status.dataset.tone = tone;
  if (status.textContent !== text) status.textContent = text;
  const notices = [state.serverMessage, ...(state.serverStatus?.notices ?? [])].filter(Boolean);
  const container = getElement("notices");
  if (container.textContent !== notices.join("")) {
    container.replaceChildren(...notices.map((notice) => createElement("p", "notice", notice)));
  }
}
