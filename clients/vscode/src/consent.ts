// The user's consent to send this workspace's documents to the course daemon.
import { commands, type Memento, window, workspace } from "vscode";
import { getUserSetting } from "./settings";

const CONSENT_STATE_KEY = "course";

/** Consent is scoped to `address` and the workspace folders, so a change to either voids it. */
function getConsentScope(address: string): string {
  const folderUris = (workspace.workspaceFolders ?? []).map(({ uri }) => uri.toString());
  return JSON.stringify([address, ...folderUris.sort()]);
}

/** Returns undefined if the user has not answered for this scope. */
export function getConsent(address: string, state: Memento): boolean | undefined {
  if (!address || !workspace.workspaceFolders?.length) return false;
  return state.get<Record<string, boolean>>(CONSENT_STATE_KEY)?.[getConsentScope(address)];
}

export async function promptForConsent(state: Memento): Promise<void> {
  const address = getUserSetting("course.address");
  if (!address) return commands.executeCommand("workbench.action.openSettings", "plagls.course");
  if (!workspace.workspaceFolders?.length) {
    void window.showInformationMessage(
      "Open your essay's folder first: only a workspace's files go to the course daemon.",
    );
    return;
  }
  const scope = getConsentScope(address);
  const sendLabel = "Send to Course";
  const answer = await window.showInformationMessage(
    `Check this workspace's drafts at ${address}? The text of each one that you open here will be sent there as you type.`,
    sendLabel,
    "Keep on This Computer",
  );
  if (!answer) return;
  await state.update(CONSENT_STATE_KEY, { [scope]: answer === sendLabel });
  await commands.executeCommand("plagls.restart");
}
