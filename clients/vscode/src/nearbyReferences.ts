// Offers the references directory beside a draft, and remembers the directories that are accepted.
import { commands, type Disposable, type Memento, Uri, workspace } from "vscode";
import type { LanguageClient } from "vscode-languageclient/node";
import type { ClientManager } from "./clientManager";
import type { DraftTracker } from "./drafts";
import { showPlainMessage } from "./messages";
import { useReferencesRequest } from "./protocol";
import { buildSummary } from "./summary";

const ANSWERS_STATE_KEY = "nearbyReferences";

function getAnswers(state: Memento): Record<string, boolean> {
  return state.get(ANSWERS_STATE_KEY, {});
}

function storeAnswer(state: Memento, uri: string, isAccepted: boolean): Thenable<void> {
  return state.update(ANSWERS_STATE_KEY, { ...getAnswers(state), [uri]: isAccepted });
}

export function sendAcceptedReferences(client: LanguageClient, state: Memento): void {
  for (const [uri, isAccepted] of Object.entries(getAnswers(state))) {
    if (isAccepted) void client.sendRequest(useReferencesRequest, { uri });
  }
}

export async function useNearbyReferences(manager: ClientManager, state: Memento, uri: string) {
  await storeAnswer(state, uri, true);
  if (!manager.address) await manager.client?.sendRequest(useReferencesRequest, { uri });
}

/** Prompts once for each directory. After that, the offer stays in the findings view. */
export function watchNearbyReferences(
  manager: ClientManager,
  tracker: DraftTracker,
  state: Memento,
): Disposable {
  const promptedUris = new Set<string>();
  return tracker.onDidChange(async () => {
    const uri = buildSummary(manager, tracker.currentDraft).nearbyReferences;
    if (!uri || uri in getAnswers(state) || promptedUris.has(uri)) return;
    promptedUris.add(uri);
    const message = `Compare this draft with the files in ${workspace.asRelativePath(Uri.parse(uri))}?`;
    const answer = await showPlainMessage("information", message, "Use These References", "No");
    if (answer === "No") await storeAnswer(state, uri, false);
    else if (answer) await commands.executeCommand("plagls.useNearbyReferences", uri);
  });
}
