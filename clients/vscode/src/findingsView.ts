// The tree view of the last active draft's findings, grouped by source.
import { commands, Disposable, EventEmitter, languages, type TextDocument, window } from "vscode";
import type { ClientManager } from "./clientManager";
import { type Draft, type DraftTracker, getDraftDocuments, getFileName } from "./drafts";
import {
  createActionNodes,
  createIgnoredNodes,
  createNoticeNodes,
  createSourceNodes,
  type LocatedFinding,
  type TreeNode,
} from "./findingNodes";
import { findingsRequest } from "./protocol";
import { buildSummary } from "./summary";

const DEBOUNCE_MS = 150;

export function registerFindingsView(manager: ClientManager, tracker: DraftTracker): Disposable {
  let nodes: TreeNode[] = [];
  let debounceTimer: NodeJS.Timeout | undefined;
  let latestRefreshId = 0;
  const changeEmitter = new EventEmitter<void>();
  const view = window.createTreeView<TreeNode>("plagls.findings", {
    treeDataProvider: {
      onDidChangeTreeData: changeEmitter.event,
      getTreeItem: (node) => node,
      getChildren: (node) => (node ? node.children : nodes),
    },
  });

  const refreshView = async () => {
    if (view.visible) manager.ensureStarted();
    const refreshId = ++latestRefreshId;
    const draft = tracker.currentDraft;
    const allFindings = draft ? await requestDraftFindings(manager, draft) : [];
    if (refreshId !== latestRefreshId) return;
    const findings = allFindings.filter(({ finding }) => !finding.ignoredBy);
    const summary = buildSummary(manager, draft);
    const hasNoFindings = summary.isReady && !allFindings.length;
    const messagePrefix = !draft
      ? "Open a draft to check it. "
      : hasNoFindings
        ? "Nothing found. "
        : "";
    view.message = messagePrefix + summary.message;
    view.title = draft ? `Findings in ${getFileName(draft.uri)}` : "Findings by Source";
    const warningCount = findings.filter(({ finding }) => finding.severity === "warning").length;
    view.badge = { value: warningCount, tooltip: `${warningCount} to look at` };
    nodes = [
      ...createActionNodes(summary),
      ...createSourceNodes(findings),
      ...createIgnoredNodes(allFindings.filter(({ finding }) => finding.ignoredBy)),
      ...createNoticeNodes(summary),
    ];
    changeEmitter.fire();
    const hasSources = findings.some(({ finding }) => finding.source?.path);
    void commands.executeCommand("setContext", "plagls.hasSources", hasSources);
  };
  const scheduleRefresh = () => {
    clearTimeout(debounceTimer);
    debounceTimer = setTimeout(refreshView, DEBOUNCE_MS);
  };
  scheduleRefresh();
  return Disposable.from(
    view,
    new Disposable(() => clearTimeout(debounceTimer)),
    view.onDidChangeVisibility(scheduleRefresh),
    tracker.onDidChange(scheduleRefresh),
    languages.onDidChangeDiagnostics(scheduleRefresh),
  );
}

async function requestDraftFindings(manager: ClientManager, draft: Draft) {
  const requestFindings = async (document: TextDocument): Promise<LocatedFinding[]> => {
    const { client } = manager;
    const { uri } = document;
    if (!client || !manager.getStatus(uri)) return [];
    const response = await client
      .sendRequest(findingsRequest, { textDocument: { uri: uri.toString() } })
      .catch((error) => client.error("The findings could not be listed.", error));
    const cells = draft.kind === "notebook" ? draft.notebook.getCells() : [];
    const cell = cells.find((cell) => cell.document === document);
    return [...(response?.findings ?? []), ...(response?.ignored ?? [])].map((finding) => {
      const position = finding.place ?? `line ${finding.range.start.line + 1}`;
      return { uri, finding, location: cell ? `cell ${cell.index + 1}` : position };
    });
  };
  return (await Promise.all(getDraftDocuments(draft).map(requestFindings))).flat();
}
