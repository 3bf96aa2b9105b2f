// Search, filters, sortable tables and drop zones.

const searchCollator = new Intl.Collator("en", { usage: "search", sensitivity: "base" });
const sortCollator = new Intl.Collator(undefined, { numeric: true });

/** @type {(root: ParentNode, selector: string) => HTMLElement[]} */
const findAll = (root, selector) =>
  /** @type {HTMLElement[]} */ ([...root.querySelectorAll(selector)]);

/** @type {(text: string) => string} Upper case, with only letters and digits. */
const normalizeName = (text) =>
  text
    .normalize("NFKD")
    .toUpperCase()
    .replace(/[^\p{L}\p{N}]/gu, "");

/** @type {(name: string, word: string) => boolean} The collator equates O with a stroked O, too. */
function containsWord(name, word) {
  for (let start = 0; start + word.length <= name.length; start++) {
    if (searchCollator.compare(name.slice(start, start + word.length), word) === 0) return true;
  }
  return false;
}

/** @type {(overview: HTMLElement) => void} */
function initializeSearch(overview) {
  const search = overview.querySelector("search");
  const input = search?.querySelector("input");
  const output = search?.querySelector("output");
  if (!search || !input || !output) return;
  const rows = findAll(overview, "[data-row]").map((row) => ({
    row,
    names: findAll(row, "th bdi").map((name) => normalizeName(name.textContent)),
  }));
  const applyFilters = () => {
    const words = input.value
      .split(/[\s,]+/)
      .map(normalizeName)
      .filter(Boolean);
    const filter = search.querySelector("[name=filter]:checked")?.getAttribute("value") ?? "";
    const isFiltered = words.length > 0 || filter !== "";
    for (const { row, names } of rows) {
      const hasWords = words.every((word) => names.some((name) => containsWord(name, word)));
      row.hidden = !(hasWords && row.dataset.row?.includes(filter));
    }
    for (const section of findAll(overview, "[data-filterable]")) {
      section.hidden = !section.querySelector("[data-row]:not([hidden])");
      const details = section.querySelector("details:has([data-row])");
      if (words.length > 0) details?.setAttribute("open", "");
    }
    for (const section of findAll(overview, "[data-unfiltered]")) section.hidden = isFiltered;
    // The last table lists each student or document once.
    const listed = findAll(overview, "tbody").at(-1)?.children ?? [];
    const count = [...listed].filter((row) => !row.hasAttribute("hidden")).length;
    output.value = isFiltered ? `${count} of ${listed.length}` : "";
    for (const message of findAll(overview, ".no-results"))
      message.hidden = rows.some(({ row }) => !row.hidden);
  };
  search.addEventListener("input", applyFilters);
  addEventListener("pageshow", applyFilters); // the browser restores the inputs on Back
}

/** @type {(table: HTMLTableElement, header: HTMLTableCellElement) => void} */
function sortTable(table, header) {
  const isNumeric = header.classList.contains("number");
  const isAscending = header.ariaSort ? header.ariaSort === "descending" : !isNumeric;
  const body = table.tBodies[0];
  const entries = [...(body?.rows ?? [])].map((row) => {
    const cell = row.cells[header.cellIndex];
    const text = cell?.dataset.value ?? cell?.textContent ?? "";
    return {
      row,
      text,
      number: Number.parseFloat(text.replace("<1", "0.5").replaceAll(",", "")) || 0,
    };
  });
  const sign = isAscending ? 1 : -1;
  entries.sort(
    (a, b) => sign * (isNumeric ? a.number - b.number : sortCollator.compare(a.text, b.text)),
  );
  body?.append(...entries.map(({ row }) => row));
  for (const other of findAll(table, "[aria-sort]")) other.ariaSort = null;
  header.ariaSort = isAscending ? "ascending" : "descending";
}

/** @type {(table: HTMLTableElement) => void} */
function initializeSorting(table) {
  for (const header of table.tHead?.rows[0]?.cells ?? []) {
    const button = document.createElement("button");
    button.type = "button";
    button.append(...header.childNodes);
    button.addEventListener("click", () => sortTable(table, header));
    header.append(button);
  }
}

/** @type {(zone: HTMLElement) => void} */
function initializeDropZone(zone) {
  const input = zone.querySelector("input");
  const output = zone.appendChild(document.createElement("output"));
  input?.addEventListener("change", () => {
    const names = [...(input.files ?? [])].map((file) => file.name);
    output.value = names.length > 3 ? `${names.length} files` : names.join(", ");
  });
  for (const type of ["dragenter", "dragleave", "drop"]) {
    zone.addEventListener(type, () => zone.classList.toggle("dragging", type === "dragenter"));
  }
}

findAll(document, ".overview").forEach(initializeSearch);
findAll(document, ".drop-zone").forEach(initializeDropZone);
for (const table of document.querySelectorAll("table")) {
  if (table.classList.contains("sortable")) initializeSorting(table);
}
