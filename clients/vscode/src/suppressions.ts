// Ignores and restores findings, and stores the entries that have no plagls-ignore.toml.
import type { Memento, Uri } from "vscode";
import { ExecuteCommandRequest, type LanguageClient } from "vscode-languageclient/node";
import type { ClientManager } from "./clientManager";
import { getErrorMessage } from "./errorMessage";
import { showPlainMessage } from "./messages";
import { type Finding, type IgnoreEntry, suppressionsNotification } from "./protocol";

/** The server's own limit. A course daemon is not trusted to keep to it. */
const MAX_STORED_CHARS = 2_000_000;

export interface FindingTarget {
  uri: Uri;
  finding: Finding;
}

/** Sends the stored entries, and stores later changes. `server` keys them, so that an entry goes
 * only to the server that created it. */
export function syncSuppressions(client: LanguageClient, state: Memento, server: string): void {
  const key = `ignored:${server}`;
  const getEntries = () => state.get<IgnoreEntry[]>(key, []);
  const getKey = ({ text, path, document, code }: IgnoreEntry) =>
    JSON.stringify([text, path, document, code]);
  client.onNotification(suppressionsNotification, ({ added = [], removed = [] }) => {
    const replacedKeys = new Set([...added, ...removed].map(getKey));
    const entries = [...getEntries().filter((entry) => !replacedKeys.has(getKey(entry))), ...added];
    if (JSON.stringify(entries).length <= MAX_STORED_CHARS) void state.update(key, entries);
  });
  const added = getEntries();
  if (added.length) void client.sendNotification(suppressionsNotification, { added });
}

export async function executeFindingCommand(
  manager: ClientManager,
  command: "plagls.ignorePassage" | "plagls.restore",
  { uri, finding }: FindingTarget,
): Promise<void> {
  try {
    const client = await manager.waitForClient();
    const target = { textDocument: { uri: uri.toString() }, range: finding.range };
    await client.sendRequest(ExecuteCommandRequest.type, { command, arguments: [target] });
  } catch (error) {
    void showPlainMessage("warning", `${getErrorMessage(error)}.`);
  }
}
