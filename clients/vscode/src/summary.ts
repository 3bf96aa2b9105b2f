// The view model of a draft's state, for the status bar and the findings view.
import { Uri } from "vscode";
import type { ClientManager } from "./clientManager";
import { type Draft, getDraftDocuments, isWordDraft } from "./drafts";
import type { Status } from "./protocol";
import type { RecoveryAction } from "./startupError";

export interface Summary {
  icon: string;
  label: string;
  message: string;
  notices?: string[];
  recoveryAction?: RecoveryAction;
  /** Shown in the findings view only. */
  offeredActions?: RecoveryAction[];
  nearbyReferences?: string;
  isError?: boolean;
  isReady?: boolean;
}

const CHOOSE_REFERENCES_ACTION = {
  title: "Choose Reference Folder",
  command: "plagls.chooseFolder",
};
const ANNOTATED_COPY_ACTION = { title: "Open Annotated Copy", command: "plagls.openAnnotatedCopy" };
const EXPORT_REPORT_ACTION = { title: "Export Report", command: "plagls.exportReport" };
const CHECKING_SUMMARY = { icon: "sync~spin", label: "checking", message: "Checking." };

function createUncheckedSummary(message: string): Summary {
  return { icon: "circle-slash", label: "not checked", message };
}

/** Returns the status of a notebook: that of a cell that is not ready, or else the cells' total. */
function combineCellStatuses([first, ...others]: [Status, ...Status[]]): Status {
  const statuses = [first, ...others];
  const sumCounts = (key: "warnings" | "ignored") =>
    statuses.reduce((total, status) => total + (status[key] ?? 0), 0);
  const warnings = sumCounts("warnings");
  return (
    statuses.find(({ state }) => state !== "ready") ?? {
      ...first,
      message: `${warnings} warning${warnings === 1 ? "" : "s"}`,
      warnings,
      ignored: sumCounts("ignored"),
      notices: [...new Set(statuses.flatMap(({ notices }) => notices))],
    }
  );
}

export function buildSummary(manager: ClientManager, draft: Draft | undefined): Summary {
  if (manager.startupError) {
    const { label, message, recoveryAction } = manager.startupError;
    return { icon: "debug-disconnect", label, message, recoveryAction, isError: true };
  }
  if (!manager.client) return { icon: "sync~spin", label: "starting", message: "Starting." };

  const documents = draft ? getDraftDocuments(draft) : [];
  const isSent = draft?.kind === "text" && manager.isDocumentSynced(draft.document);
  if (draft && manager.address && !isSent) {
    return createUncheckedSummary(
      draft.kind === "text"
        ? "Only prose files saved in this workspace are sent to the course daemon."
        : 'Only text files are sent to the course daemon. To check this file on this computer, run "plagls: Choose Where Drafts Are Checked".',
    );
  }
  if (draft?.kind === "notebook" && !documents.length) {
    return createUncheckedSummary("This notebook has no Markdown cell.");
  }
  const statuses = draft
    ? documents.map(({ uri }) => manager.getStatus(uri))
    : [manager.getStatus()];
  if (!statuses.every((status) => status !== undefined)) return CHECKING_SUMMARY;
  const [first, ...others] = statuses;
  if (!first) return CHECKING_SUMMARY;
  const status = draft?.kind === "notebook" ? combineCellStatuses([first, ...others]) : first;
  return summarizeStatus(manager, status, draft);
}

function createNearbyReferencesAction(uri: string): RecoveryAction {
  const name = Uri.parse(uri).path.split("/").slice(-2).join("/");
  return {
    title: `Compare with ${name}/`,
    command: "plagls.useNearbyReferences",
    arguments: [uri],
  };
}

function summarizeStatus(manager: ClientManager, status: Status, draft?: Draft): Summary {
  const { message } = status;
  const notices = status.notices.filter((notice) => notice !== message);
  if (manager.notice) notices.push(manager.notice);
  const nearbyReferences = (!manager.address && status.nearbyReferences) || undefined;
  const offeredActions = nearbyReferences ? [createNearbyReferencesAction(nearbyReferences)] : [];
  const shared = { message, notices, nearbyReferences, offeredActions };
  switch (status.state) {
    case "indexing":
      return { icon: "sync~spin", label: message.toLowerCase(), message, notices };
    case "unchecked":
      return { ...createUncheckedSummary(message), notices };
    case "error":
      return { icon: "error", label: "needs attention", message, notices, isError: true };
    case "empty":
      if (!manager.address) offeredActions.push(CHOOSE_REFERENCES_ACTION);
      return { ...shared, icon: "info", label: "no references", recoveryAction: offeredActions[0] };
    case "ready": {
      if (draft?.kind === "binary") {
        offeredActions.push(isWordDraft(draft) ? ANNOTATED_COPY_ACTION : EXPORT_REPORT_ACTION);
      }
      const suffix = status.ignored ? `, ${status.ignored} ignored` : "";
      return {
        ...shared,
        icon: status.warnings ? "warning" : notices.length ? "info" : "check",
        label: status.similarity === null ? "ready" : message.toLowerCase() + suffix,
        message: `Compared with ${status.compared}.`,
        isReady: true,
      };
    }
  }
}
