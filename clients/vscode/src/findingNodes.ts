// The nodes of the findings view.
import { ThemeColor, ThemeIcon, type TreeItem, TreeItemCollapsibleState, type Uri } from "vscode";
import type { Finding } from "./protocol";
import type { Summary } from "./summary";
import type { FindingTarget } from "./suppressions";

export type TreeNode = TreeItem & { children?: TreeNode[]; target?: FindingTarget };

export interface LocatedFinding {
  uri: Uri;
  finding: Finding;
  /** Such as "line 3", "cell 2" or "page 4". */
  location: string;
}

const MAX_EXCERPT_CHARS = 120;
const ICONS = {
  warning: new ThemeIcon("warning", new ThemeColor("problemsWarningIcon.foreground")),
  information: new ThemeIcon("info", new ThemeColor("problemsInfoIcon.foreground")),
  hint: new ThemeIcon("check"),
  ignored: new ThemeIcon("eye-closed"),
  action: new ThemeIcon("arrow-right"),
};
const SOURCELESS_GROUP_LABELS: Record<string, string> = {
  "style-shift": "Style shifts",
  "hidden-text": "Hidden text",
};

/** A partly attributed match is labelled by what it lacks, not by its code. */
function getFindingLabel({ code, severity, attribution, source, ignoredBy }: Finding): string {
  if (ignoredBy === "comment") return "switched off by a comment";
  if (ignoredBy === "source") return `matches ${source?.name}`;
  if (severity === "hint") return "credited";
  if (severity === "warning" && ["copied", "reworded", "translated"].includes(code)) {
    if (attribution === "quoted") return "quoted, not cited";
    if (attribution === "cited")
      return code === "copied" ? "cited, not quoted" : "cited, too close";
  }
  if (code === "misquoted" && severity === "information") return "quotation not found";
  return code.replaceAll("-", " ");
}

function createFindingNode({ uri, finding, location }: LocatedFinding): TreeNode {
  const { ignoredBy } = finding;
  return {
    label: `${location.charAt(0).toUpperCase()}${location.slice(1)}, ${getFindingLabel(finding)}`,
    description: finding.text.slice(0, MAX_EXCERPT_CHARS).replace(/\s+/g, " "),
    tooltip: finding.message,
    iconPath: ICONS[ignoredBy ? "ignored" : finding.severity],
    contextValue: ignoredBy ? `ignored-${ignoredBy}` : "finding",
    command: { title: "Show", command: "plagls.reveal", arguments: [uri, finding] },
    target: { uri, finding },
  };
}

/** `id` starts with a slash unless it is a source's relative path, so the two cannot collide. */
function createGroupNode(id: string, label: string, children: TreeNode[]): TreeNode {
  return { id, label, children, collapsibleState: TreeItemCollapsibleState.Expanded };
}

export function createSourceNodes(findings: LocatedFinding[]): TreeNode[] {
  const groups = new Map<string, TreeNode>();
  for (const item of findings) {
    const { source, code } = item.finding;
    const label = source?.name ?? SOURCELESS_GROUP_LABELS[code] ?? "Other findings";
    const id = source?.path ?? label;
    const group = groups.get(id) ?? {
      ...createGroupNode(id, label, []),
      tooltip: id,
      description: id === label ? undefined : id,
    };
    group.children?.push(createFindingNode(item));
    groups.set(id, group);
  }
  return [...groups.values()];
}

export function createIgnoredNodes(findings: LocatedFinding[]): TreeNode[] {
  const label = `Ignored (${findings.length})`;
  const children = findings.map(createFindingNode);
  return findings.length ? [createGroupNode("/ignored", label, children)] : [];
}

export function createActionNodes({ recoveryAction, offeredActions = [] }: Summary): TreeNode[] {
  return [...new Set([recoveryAction, ...offeredActions])]
    .filter((command) => command !== undefined)
    .map((command) => ({ label: command.title, iconPath: ICONS.action, command }));
}

export function createNoticeNodes({ notices = [] }: Summary): TreeNode[] {
  const children = notices.map((label) => ({ label, iconPath: ICONS.information }));
  return notices.length ? [createGroupNode("/notices", "Notices", children)] : [];
}
