// A finding's source and quick fixes, for the hover and for the list of findings.

import { LSPPlugin } from "@codemirror/lsp-client";
import { type EditorView, hoverTooltip } from "@codemirror/view";
import type * as lsp from "vscode-languageserver-protocol";
import { createElement, sanitizeHtml } from "./dom.ts";
import { findingsField } from "./findings.ts";

// One fix writes this directive into the text, and the student would hand it in.
const SUPPRESSION_DIRECTIVE = "plagls: off";
const STALE_FIX_MESSAGE = "That fix could not be applied. Open the passage again.";

export const findingTooltip = hoverTooltip(
  async (view, offset) => {
    const finding = view.state.field(findingsField).find((f) => f.from <= offset && offset <= f.to);
    const dom = finding && (await createFindingDetail(view, offset));
    if (!finding || !dom) return null;
    dom.prepend(createElement("p", "", finding.message));
    // The tooltip stays open over the whole passage, but is anchored at the pointer.
    const getCoords = () => view.coordsAtPos(offset) ?? view.dom.getBoundingClientRect();
    return { pos: finding.from, end: finding.to, create: () => ({ dom, getCoords }) };
  },
  { hideOnChange: true, hideOn: ({ state }) => !state.field(findingsField).length },
);

/** Return null if there is no finding at `offset`, or if the server cannot be reached. */
export async function createFindingDetail(
  view: EditorView,
  offset: number,
): Promise<HTMLElement | null> {
  const plugin = LSPPlugin.get(view);
  if (!plugin?.client.serverCapabilities) return null;
  plugin.client.sync();
  const params = { textDocument: { uri: plugin.uri }, position: plugin.toPosition(offset) };
  const [hover, actions] = await Promise.all([
    plugin.client.request<lsp.HoverParams, lsp.Hover | null>("textDocument/hover", params),
    requestActions(plugin, offset),
  ]).catch(() => [null, []] as const);
  if (!hover) return null;
  const html = plugin.docToHTML(hover.contents as lsp.MarkupContent);
  const detail = createElement("div", "finding-detail", ...sanitizeHtml(html));
  const buttons = actions.map(({ title, isPreferred }) => {
    const button = createElement("button", isPreferred ? "primary" : "", title);
    button.addEventListener("click", () =>
      applyAction(plugin, offset, title).catch(() => {
        detail.replaceChildren(createElement("p", "notice", STALE_FIX_MESSAGE));
      }),
    );
    return button;
  });
  detail.prepend(createElement("div", "actions", ...buttons));
  return detail;
}

async function requestActions(plugin: LSPPlugin, offset: number): Promise<lsp.CodeAction[]> {
  const position = plugin.toPosition(offset);
  const actions = await plugin.client.request<lsp.CodeActionParams, lsp.CodeAction[]>(
    "textDocument/codeAction",
    {
      textDocument: { uri: plugin.uri },
      range: { start: position, end: position },
      context: { diagnostics: [] },
    },
  );
  return actions.filter(
    (action) => !getEdits(plugin, action).some((e) => e.newText.includes(SUPPRESSION_DIRECTIVE)),
  );
}

function getEdits(plugin: LSPPlugin, action: lsp.CodeAction): lsp.TextEdit[] {
  return action.edit?.changes?.[plugin.uri] ?? [];
}

/** Request the action again, so that its edits are for the current text. */
async function applyAction(plugin: LSPPlugin, offset: number, title: string): Promise<void> {
  const { view, client } = plugin;
  const { doc } = view.state;
  if (!client.serverCapabilities) throw new Error("The client is not connected.");
  client.sync();
  const action = (await requestActions(plugin, offset)).find((other) => other.title === title);
  if (!action || view.state.doc !== doc) throw new Error(`The action "${title}" is stale.`);
  if (action.command) await client.request("workspace/executeCommand", action.command);
  const changes = getEdits(plugin, action).map(({ range, newText }) => ({
    from: plugin.fromPosition(range.start),
    to: plugin.fromPosition(range.end),
    insert: newText,
  }));
  const selection = { anchor: view.state.changes(changes).mapPos(offset) };
  view.dispatch({ changes, selection, userEvent: "quickfix" });
  view.focus();
}
