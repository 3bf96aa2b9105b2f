// The status bar item: the active document's check state, references and server address.
import { Disposable, StatusBarAlignment, ThemeColor, window } from "vscode";
import type { ClientManager } from "./clientManager";
import { type DraftTracker, getActiveDraft } from "./drafts";
import { buildSummary } from "./summary";

const SHOW_FINDINGS_ACTION = { title: "Show Findings", command: "plagls.findings.focus" };

export function registerStatusBarItem(manager: ClientManager, tracker: DraftTracker): Disposable {
  const item = window.createStatusBarItem("status", StatusBarAlignment.Right, 1000);
  item.name = "plagls";

  const updateItem = () => {
    const draft = getActiveDraft();
    if (!draft) return item.hide();
    const summary = buildSummary(manager, draft);
    const {
      icon,
      label,
      message,
      notices = [],
      isError,
      recoveryAction = SHOW_FINDINGS_ACTION,
    } = summary;
    const { address } = manager;
    item.text = `$(${icon}) plagls: ${label}${address ? ` $(cloud-upload) ${address}` : ""}`;
    item.tooltip = [
      message,
      ...notices,
      address ? `This workspace's drafts go to ${address}.` : "Drafts stay on this computer.",
      `Click: ${recoveryAction.title}`,
    ].join("\n");
    item.backgroundColor = isError ? new ThemeColor("statusBarItem.warningBackground") : undefined;
    item.command = recoveryAction;
    item.show();
  };
  updateItem();
  return Disposable.from(item, tracker.onDidChange(updateItem));
}
