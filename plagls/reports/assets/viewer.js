// The views of a pair and of one student, and the keyboard shortcuts.

const LEVEL_LINE_FRACTION = 0.2; // of a pane's height: where both texts are level
const PASSAGE_STEPS = new Map([
  ["n", 1],
  ["j", 1],
  ["arrowright", 1],
  ["p", -1],
  ["k", -1],
  ["arrowleft", -1],
]);
const PAIR_LINKS = new Map([
  ["]", "[rel=next]"],
  ["[", "[rel=prev]"],
]);

/** @type {(root: ParentNode, selector: string) => HTMLElement[]} */
const findAll = (root, selector) =>
  /** @type {HTMLElement[]} */ ([...root.querySelectorAll(selector)]);

/** @type {(root: ParentNode, selector: string) => HTMLElement | undefined} */
const findVisible = (root, selector) =>
  findAll(root, selector).find((element) => element.checkVisibility());

/** @type {(root: ParentNode, id: string) => HTMLElement[]} */
const findMarks = (root, id) => findAll(root, `mark[data-for~="${id}"], .pin[href="#${id}"]`);

/** @type {(root: ParentNode, id: string) => void} */
function highlightMarks(root, id) {
  for (const mark of findAll(root, ":is(mark, .pin).current")) mark.classList.remove("current");
  for (const mark of findMarks(root, id)) mark.classList.add("current");
}

/** @type {(event: Event) => string | undefined} The id of the finding or passage that was clicked. */
function getClickedId(event) {
  const target =
    event.target instanceof Element &&
    event.target.closest("mark[data-for], a.pin, .finding-list a");
  if (target instanceof HTMLAnchorElement) return target.hash.slice(1);
  if (!(target instanceof HTMLElement) || !getSelection()?.isCollapsed) return undefined;
  return target.dataset.for?.split(" ")[0];
}

// One student's documents

/** @type {(view: HTMLElement, id: string) => void} */
function openFinding(view, id) {
  const finding = document.getElementById(id)?.closest("details");
  if (!finding) return;
  for (const other of view.querySelectorAll("details.finding[open]")) other.removeAttribute("open");
  finding.open = true;
  highlightMarks(view, id);
  finding.querySelector("summary")?.focus({ preventScroll: true });
  const pin = document.getElementById(`${id}-at`);
  pin?.scrollIntoView({ block: "start" });
  finding.querySelector("summary")?.scrollIntoView({ block: "nearest" });
}

/** @type {(view: HTMLElement) => ViewController} */
function createStudentController(view) {
  const ids = findAll(view, ".finding-body").map((body) => body.id);
  let index = -1;
  /** @type {(id: string) => void} */
  const selectId = (id) => {
    if (!ids.includes(id)) return;
    index = ids.indexOf(id);
    openFinding(view, id);
  };
  view.addEventListener("click", (event) => {
    const summary = event.target instanceof Element && event.target.closest(".finding > summary");
    if (summary) highlightMarks(view, summary.nextElementSibling?.id ?? "");
  });
  view.addEventListener("keydown", (event) => {
    const finding = event.target instanceof Element && event.target.closest(".finding");
    if (event.key !== "Escape" || !finding) return;
    finding.removeAttribute("open");
    document.getElementById(`${finding.lastElementChild?.id}-at`)?.focus();
  });
  return { selectId, moveBy: (step) => selectId(ids[index + step] ?? "") };
}

// A pair

/** @type {(view: HTMLElement) => void} Replace each gap with blocks from the student's own view. */
function fillGaps(view) {
  for (const text of findAll(view, "[data-copy-from]")) {
    const blocks = findAll(document, `#${text.dataset.copyFrom} > .block`);
    for (const gap of findAll(text, ".gap")) {
      const end = gap.firstElementChild?.getAttribute("data-end");
      const copies = document.createDocumentFragment();
      copies.append(
        ...blocks
          .slice(Number(gap.dataset.start), Number(end))
          .map((block) => block.cloneNode(true)),
      );
      for (const pin of findAll(copies, ".pin")) pin.remove();
      for (const mark of findAll(copies, "mark")) mark.replaceWith(mark.textContent);
      gap.replaceWith(copies);
    }
  }
}

/** @type {(passage: HTMLElement, pane: HTMLElement) => void} Quote a passage, for printing. */
function appendQuotation(passage, pane) {
  const quotation = document.createElement("blockquote");
  quotation.dir = "auto";
  let parent = null;
  for (const mark of findAll(pane, `mark[data-for~="${passage.id}"]`)) {
    if (parent && parent !== mark.parentElement) quotation.append("\n");
    parent = mark.parentElement;
    quotation.append(...mark.cloneNode(true).childNodes);
  }
  passage.querySelector(".sides")?.append(quotation);
}

/** @type {(pane: HTMLElement, id: string) => [number, number]} Top and bottom, in the pane's content. */
function measurePassage(pane, id) {
  const origin = pane.getBoundingClientRect().top - pane.scrollTop;
  const boxes = findMarks(pane, id).map((mark) => mark.getBoundingClientRect());
  return [(boxes[0]?.top ?? origin) - origin, (boxes.at(-1)?.bottom ?? origin) - origin];
}

/** @type {(points: [number, number][], x: number) => number} Piecewise linear; slope 1 outside. */
function interpolatePoints(points, x) {
  const before = points.findLast((point) => point[0] <= x);
  const after = points.find((point) => point[0] > x);
  if (!before || !after) {
    const [nearestX, nearestY] = before ?? after ?? [0, 0];
    return nearestY + x - nearestX;
  }
  return before[1] + ((after[1] - before[1]) * (x - before[0])) / (after[0] - before[0]);
}

/** @type {(view: HTMLElement) => ViewController} */
function createPairController(view) {
  fillGaps(view);
  const panes = findAll(view, ".pane-text");
  const passages = findAll(view, ".passages > li");
  for (const passage of passages) for (const pane of panes) appendQuotation(passage, pane);
  /** @type {Map<HTMLElement, number>} The scroll position that this script last gave each pane. */
  const expectedPositions = new Map();
  /** @type {Map<HTMLElement, [number, number][]>} The extent of each passage in each pane. */
  const extents = new Map();
  let index = 0;

  /** @type {(pane: HTMLElement) => [number, number][]} */
  const getExtents = (pane) => {
    if (!extents.has(pane))
      extents.set(
        pane,
        passages.map(({ id }) => measurePassage(pane, id)),
      );
    return extents.get(pane) ?? [];
  };
  /** @type {(pane: HTMLElement, position: number) => void} */
  const scrollPane = (pane, position) => {
    pane.scrollTop = position;
    expectedPositions.set(pane, pane.scrollTop);
  };
  /** @type {(newIndex: number) => void} */
  const showPassage = (newIndex) => {
    const passage = passages[newIndex];
    if (!passage) return;
    index = newIndex;
    for (const other of passages) other.classList.toggle("current", other === passage);
    highlightMarks(view, passage.id);
    for (const output of findAll(view, ".stepper output"))
      output.textContent = `Passage ${index + 1} of ${passages.length}`;
    for (const button of findAll(view, "[data-step]"))
      button.ariaDisabled = String(!passages[index + Number(button.dataset.step)]);
    const locations = findAll(passage, ".side-label bdi + bdi");
    for (const [side, label] of findAll(view, ".pane-location").entries())
      label.textContent = locations[side]?.textContent ?? "";
  };
  /** @type {(newIndex: number) => void} */
  const selectPassage = (newIndex) => {
    if (!passages[newIndex]) return;
    showPassage(newIndex);
    const tops = panes.map((pane) => getExtents(pane)[index]?.[0] ?? 0);
    const level = Math.min(
      ...tops,
      ...panes.map((pane) => pane.clientHeight * LEVEL_LINE_FRACTION),
    );
    for (const [side, pane] of panes.entries()) scrollPane(pane, (tops[side] ?? 0) - level);
  };
  /** @type {(pane: HTMLElement, other: HTMLElement) => void} */
  const followScroll = (pane, other) => {
    if (expectedPositions.get(pane) === pane.scrollTop || !pane.checkVisibility()) return;
    expectedPositions.delete(pane);
    const level = Math.min(pane.clientHeight * LEVEL_LINE_FRACTION, pane.scrollTop);
    const position = pane.scrollTop + level;
    /** @type {[number, number][]} */
    const points = [[0, 0]];
    for (const [passageIndex, [top, bottom]] of getExtents(pane).entries()) {
      const [otherTop, otherBottom] = getExtents(other)[passageIndex] ?? [top, bottom];
      points.push([top, otherTop], [bottom, otherBottom]);
    }
    points.sort((a, b) => a[0] - b[0]);
    scrollPane(other, interpolatePoints(points, position) - level);
    const covering = getExtents(pane).findIndex(
      ([top, bottom]) => top <= position && position < bottom,
    );
    // Another passage's form would replace one that is being filled in.
    if (covering !== index && !view.querySelector(".passages :focus")) showPassage(covering);
  };

  let width = view.clientWidth;
  new ResizeObserver(() => {
    extents.clear();
    if (view.clientWidth && view.clientWidth !== width) selectPassage(index);
    width = view.clientWidth;
  }).observe(view);
  for (const [side, pane] of panes.entries()) {
    pane.addEventListener("scroll", () => followScroll(pane, panes[1 - side] ?? pane));
  }
  for (const button of findAll(view, "[data-step]")) {
    button.addEventListener("click", () => selectPassage(index + Number(button.dataset.step)));
  }
  return {
    selectId: (id) =>
      selectPassage(
        Math.max(
          0,
          passages.findIndex((passage) => passage.id === id),
        ),
      ),
    moveBy: (step) => selectPassage(index + step),
  };
}

// Routing and shortcuts

/** @typedef {{selectId: (id: string) => void, moveBy: (step: number) => void}} ViewController */
/** @type {Map<HTMLElement, ViewController>} A view is initialized when it is first shown. */
const controllers = new Map();

function getCurrentController() {
  const view = findVisible(document, ".pair, .student");
  if (view && !controllers.has(view)) {
    const isPair = view.classList.contains("pair");
    controllers.set(view, isPair ? createPairController(view) : createStudentController(view));
  }
  return view && controllers.get(view);
}

function showFragment() {
  getCurrentController()?.selectId(location.hash.slice(1));
}

addEventListener("click", (event) => {
  const id = getClickedId(event);
  const controller = id && getCurrentController();
  if (controller) {
    event.preventDefault();
    controller.selectId(id);
  }
  const button = event.target instanceof Element && event.target.closest("button");
  if (!button) return;
  if (button.hasAttribute("data-print")) print();
  const dialog = button.dataset.dialog && document.getElementById(button.dataset.dialog);
  if (dialog instanceof HTMLDialogElement) dialog.showModal();
});

addEventListener("keydown", (event) => {
  const isTyping =
    event.target instanceof Element &&
    event.target.closest("input, textarea, select, dialog, [contenteditable]");
  if (
    isTyping ||
    event.metaKey ||
    (!event.getModifierState("AltGraph") && (event.ctrlKey || event.altKey))
  )
    return;
  const key = event.key.toLowerCase();
  const step = PASSAGE_STEPS.get(key);
  const linkSelector = PAIR_LINKS.get(key);
  const searchInput = key === "/" && findVisible(document, "[type=search]");
  if (searchInput) {
    event.preventDefault();
    searchInput.focus();
  } else if (linkSelector) {
    findVisible(document, `.pair ${linkSelector}`)?.click();
  } else if (step && (key.length === 1 || (!event.shiftKey && findVisible(document, ".pair")))) {
    getCurrentController()?.moveBy(step);
  }
});

addEventListener("hashchange", showFragment);
// The :target selector, which shows a route, may apply only once the page has loaded.
addEventListener("load", showFragment);
showFragment();
