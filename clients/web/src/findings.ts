// The server's diagnostics, as editor state and as squiggles.

import { LSPPlugin } from "@codemirror/lsp-client";
import { StateEffect, StateField } from "@codemirror/state";
import { Decoration, EditorView } from "@codemirror/view";
import type { PublishDiagnosticsParams } from "vscode-languageserver-protocol";

export type Severity = "warning" | "information" | "hint";

export interface Finding {
  from: number;
  to: number;
  severity: Severity;
  message: string;
}

const SEVERITIES: Record<number, Severity> = { 3: "information", 4: "hint" };
const setFindings = StateEffect.define<Finding[]>();

export const findingsField = StateField.define<Finding[]>({
  create: () => [],
  update(findings, { effects, changes, docChanged }) {
    for (const effect of effects) if (effect.is(setFindings)) return effect.value;
    if (!docChanged) return findings;
    return findings
      .map((f) => ({ ...f, from: changes.mapPos(f.from, 1), to: changes.mapPos(f.to, -1) }))
      .filter(({ from, to }) => from < to);
  },
  provide: (field) =>
    EditorView.decorations.from(field, (findings) =>
      Decoration.set(
        findings.map(({ from, to, severity }) =>
          Decoration.mark({ class: `squiggle ${severity}` }).range(from, to),
        ),
        true,
      ),
    ),
});

/** Apply `params` and return true, unless they are for an earlier version of the text. */
export function applyDiagnostics(view: EditorView, params: PublishDiagnosticsParams): boolean {
  const plugin = LSPPlugin.get(view);
  const file = plugin?.client.workspace.getFile(params.uri);
  if (!plugin || params.version !== file?.version) return false;
  const { unsyncedChanges, syncedDoc } = plugin;
  const findings = params.diagnostics
    .map(({ range, severity, message }) => ({
      from: unsyncedChanges.mapPos(plugin.fromPosition(range.start, syncedDoc), 1),
      to: unsyncedChanges.mapPos(plugin.fromPosition(range.end, syncedDoc), -1),
      severity: SEVERITIES[severity ?? 0] ?? "warning",
      message: typeof message === "string" ? message : message.value,
    }))
    .filter(({ from, to }) => from < to)
    .sort((a, b) => a.from - b.from);
  view.dispatch({ effects: setFindings.of(findings) });
  return true;
}
