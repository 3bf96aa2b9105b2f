// The list beside the editor. It offers what a hover does, to keyboards and touch screens.

import { EditorView } from "@codemirror/view";
import { createElement, getElement } from "./dom.ts";
import { createFindingDetail } from "./findingDetail.ts";
import { type Finding, findingsField, type Severity } from "./findings.ts";

const MAX_EXCERPT_CHARS = 70;
const SEVERITY_LABELS: Record<Severity, string> = {
  warning: "Needs attention",
  information: "Worth a look",
  hint: "For information",
};

let renderedKey = "";

export const findingList = EditorView.updateListener.of(({ view, state, startState }) => {
  const findings = state.field(findingsField);
  if (findings === startState.field(findingsField)) return;
  // An unchanged list keeps its focus and its open item. An open item's offset must be current.
  const list = getElement("findings");
  const key = JSON.stringify(findings);
  if (key === renderedKey) return;
  renderedKey = key;
  list.replaceChildren(...findings.map((finding) => createItem(view, finding)));
  getElement("no-findings").hidden = findings.length > 0;
});

function createItem(view: EditorView, { from, to, severity, message }: Finding): HTMLElement {
  let excerpt = view.state.sliceDoc(from, Math.min(to, from + MAX_EXCERPT_CHARS));
  if (to - from > MAX_EXCERPT_CHARS) excerpt = `${excerpt.replace(/\s+\S*$/, "")} …`;
  const summary = createElement(
    "summary",
    "",
    createElement("span", `badge ${severity}`, SEVERITY_LABELS[severity]),
    createElement("q", "", createElement("bdi", "", excerpt.replace(/^["“]|["”]$/g, ""))),
    createElement("span", "muted", message),
  );
  const details = createElement("details", "", summary);
  details.name = "finding";
  details.addEventListener("toggle", async () => {
    if (!details.open || !details.isConnected) return;
    const effects = EditorView.scrollIntoView(from, { y: "nearest", yMargin: 48 });
    view.dispatch({ selection: { anchor: from }, effects });
    const detail = await createFindingDetail(view, from);
    const fallback = createElement("p", "notice", "The source cannot be shown while offline.");
    while (summary.nextSibling) summary.nextSibling.remove();
    details.append(detail ?? fallback);
  });
  return createElement("li", "", details);
}
