// DOM helpers. Nothing here parses HTML into the page.

export function getElement<T extends HTMLElement = HTMLElement>(id: string): T {
  const element = document.querySelector<T>(`#${id}`);
  if (!element) throw new Error(`The page has no element with id "${id}".`);
  return element;
}

export function createElement<K extends keyof HTMLElementTagNameMap>(
  tagName: K,
  className: string,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[K] {
  const element = document.createElement(tagName);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

const ALLOWED_TAG_NAMES = ["p", "strong", "blockquote", "hr"] as const;

/** Return the text of `html`, with only the elements in ALLOWED_TAG_NAMES and no attributes. */
export function sanitizeHtml(html: string): (Node | string)[] {
  return copyChildren(new DOMParser().parseFromString(html, "text/html").body);
}

function copyChildren(parent: Node): (Node | string)[] {
  return [...parent.childNodes].flatMap((child) => {
    if (child instanceof Text) return [child.data];
    const tagName = ALLOWED_TAG_NAMES.find((name) => name === child.nodeName.toLowerCase());
    return tagName ? [createElement(tagName, "", ...copyChildren(child))] : copyChildren(child);
  });
}
