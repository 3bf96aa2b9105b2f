// Checking a dropped file, and downloading the draft.

import { getElement } from "./dom.ts";

/** Submit a file as soon as it is chosen, or dropped anywhere on the page. */
export function initializeFileUpload(beforeSubmit: () => void): void {
  const input = getElement<HTMLInputElement>("file-input");

  function submitFile(): void {
    if (!input.files?.length) return;
    beforeSubmit();
    input.form?.requestSubmit();
  }

  input.addEventListener("change", submitFile);
  // After Back, choosing the same file again must be a change.
  addEventListener("pageshow", () => input.form?.reset());
  addEventListener("dragover", (event) => {
    if (event.dataTransfer?.types.includes("Files")) event.preventDefault();
  });
  addEventListener(
    "drop",
    (event) => {
      if (!event.dataTransfer?.files.length) return;
      event.preventDefault();
      event.stopPropagation(); // CodeMirror would insert the file's bytes as text
      input.files = event.dataTransfer.files;
      input.setCustomValidity(input.files.length > 1 ? "Drop one file at a time." : "");
      submitFile();
      input.addEventListener("click", () => input.setCustomValidity(""), { once: true });
    },
    { capture: true },
  );
}

export function downloadText(text: string, fileName: string): void {
  const href = URL.createObjectURL(new Blob([text], { type: "text/plain;charset=utf-8" }));
  Object.assign(document.createElement("a"), { href, download: fileName }).click();
  URL.revokeObjectURL(href);
}
