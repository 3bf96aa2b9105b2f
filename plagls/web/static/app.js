// Uploads with progress, and the progress of a comparison. Every URL comes from the page.

const POLL_INTERVAL_MS = 500;
const RETRY_INTERVAL_MS = 3000;
const BYTES_PER_MB = 1_000_000;

let pendingUploadCount = 0;

function initializeUpload(form) {
  const input = form.querySelector("input[type=file]");
  const progress = form.querySelector("progress");
  const alert = form.querySelector("[role=alert]");

  function showError(message) {
    alert.textContent = message;
    alert.hidden = false;
    progress.hidden = true;
    input.value = "";
  }

  input.addEventListener("change", () => {
    if (!input.files.length) return;
    const size = [...input.files].reduce((sum, file) => sum + file.size, 0);
    const maxBytes = Number(form.dataset.maxBytes);
    if (size > maxBytes) {
      showError(`That is ${Math.ceil(size / BYTES_PER_MB)} MB; the limit is ${maxBytes / BYTES_PER_MB} MB.`);
      return;
    }
    alert.hidden = true;
    progress.hidden = false;
    progress.removeAttribute("value");
    // Unlike fetch, XMLHttpRequest reports the progress of an upload.
    const request = new XMLHttpRequest();
    request.upload.addEventListener("progress", (event) => {
      progress.value = event.loaded / event.total;
    });
    request.addEventListener("loadend", () => {
      pendingUploadCount -= 1;
      input.disabled = false;
      if (request.status !== 200) {
        showError(request.response?.error ?? "The upload failed. Check the connection and try again.");
      } else if (!pendingUploadCount) {
        location.assign(request.responseURL);
      }
    });
    request.open("POST", form.action);
    request.responseType = "json";
    request.send(new FormData(form));
    input.disabled = true;
    pendingUploadCount += 1;
  });
}

async function pollStatus(panel) {
  const label = panel.querySelector("[role=status]");
  const progress = panel.querySelector("progress");
  let delay = POLL_INTERVAL_MS;
  try {
    const response = await fetch(panel.dataset.statusUrl);
    if (response.status >= 500) throw new Error(response.statusText);
    const status = response.ok ? await response.json() : { state: "failed" };
    if (status.state === "running") {
      if (label.textContent !== status.message) label.textContent = status.message;
      if (status.fraction === null) progress.removeAttribute("value");
      else progress.value = status.fraction;
    } else if (!pendingUploadCount) {
      showResults(panel);
      return;
    }
  } catch {
    label.textContent = "Waiting for the server";
    delay = RETRY_INTERVAL_MS;
  }
  setTimeout(pollStatus, delay, panel);
}

// Loading the results would discard what the reader has typed, so in that case it is their choice.
function showResults(panel) {
  const fields = document.querySelectorAll("textarea, input[type=search]");
  if (![...fields].some((field) => field.value)) {
    location.reload();
    return;
  }
  const link = Object.assign(document.createElement("a"), {
    href: panel.dataset.doneUrl,
    textContent: "The check has finished. Show the new results",
  });
  panel.replaceChildren(link);
}

document.querySelectorAll("form.upload").forEach(initializeUpload);
for (const panel of document.querySelectorAll("[data-status-url]")) {
  setTimeout(pollStatus, POLL_INTERVAL_MS, panel);
}
