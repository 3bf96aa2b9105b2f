// Selects the documents to check. Other URI schemes, such as Git's diff views, are excluded.
import { languages, type TextDocument, type WorkspaceFolder } from "vscode";
import markupFormats from "../../../plagls/parsing/prose_extensions.json";
import { DRAFT_SCHEME } from "./protocol";

const FORMATS = Object.values(markupFormats);

export const LOCAL_SELECTOR = [
  ...["file", "untitled"].flatMap((scheme) =>
    FORMATS.flatMap((format) => format.language_ids).map((language) => ({ scheme, language })),
  ),
  { scheme: "vscode-notebook-cell", language: "markdown" },
  { scheme: DRAFT_SCHEME },
];

export function isProseDocument(document: TextDocument): boolean {
  return languages.match(LOCAL_SELECTOR, document) > 0;
}

/** The server ignores the case of an extension, but a glob does not. */
function createCaseInsensitiveGlob(extension: string): string {
  return extension.replace(/[a-z]/g, (letter) => `[${letter}${letter.toUpperCase()}]`);
}

/** Selects by extension, not by language id: a key or password file is "plaintext" too. */
export function createRemoteSelector(workspaceFolders: readonly WorkspaceFolder[]) {
  const globs = FORMATS.flatMap((format) => format.extensions).map(createCaseInsensitiveGlob);
  return workspaceFolders.map(({ uri }) => ({
    scheme: "file",
    pattern: { baseUri: uri.toString(), pattern: `**/*{${globs.join(",")}}` },
  }));
}
