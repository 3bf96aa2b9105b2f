// Keeps the draft in localStorage or, where a frame's storage is blocked, in the history entry.

export interface Draft {
  text: string;
  ignoreEntries: unknown[]; // opaque: the server creates and interprets them
}

export class DraftStore {
  readonly #key: string;

  constructor(key: string) {
    this.#key = key;
  }

  loadDraft(): Draft {
    // The history entry has a draft only if the last write to localStorage failed.
    let json: string | null | undefined = history.state?.[this.#key];
    try {
      json ??= localStorage.getItem(this.#key);
    } catch {
      // Storage is blocked. `saveDraft` reports that.
    }
    return { text: "", ignoreEntries: [], ...JSON.parse(json ?? "{}") };
  }

  /** Return whether `draft` will outlast this tab. Otherwise it survives only a reload. */
  saveDraft(draft: Draft): boolean {
    const json = JSON.stringify(draft);
    try {
      if (draft.text || draft.ignoreEntries.length) localStorage.setItem(this.#key, json);
      else localStorage.removeItem(this.#key);
      if (history.state) history.replaceState(null, "");
      return true;
    } catch {
      history.replaceState({ [this.#key]: json }, "");
      return false;
    }
  }

  /** Call `listener` when another tab saves this draft. */
  addChangeListener(listener: (draft: Draft) => void): void {
    addEventListener("storage", (event) => {
      if (event.key === this.#key) listener(this.loadDraft());
    });
  }
}
