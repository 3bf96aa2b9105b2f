// Notifications whose text may contain a file name or a server's words.
import { window } from "vscode";

/** VS Code renders [text](command:...) as a link, so that syntax is broken up. */
export function showPlainMessage(
  severity: "information" | "warning",
  message: string,
  ...buttons: string[]
): Thenable<string | undefined> {
  const text = message.replaceAll("](", "] (");
  return severity === "warning"
    ? window.showWarningMessage(text, ...buttons)
    : window.showInformationMessage(text, ...buttons);
}
