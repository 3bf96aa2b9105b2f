// The transport to a course daemon, which is a remote, untrusted server.
import { commands, type ExtensionContext, type SecretStorage, window, workspace } from "vscode";
import { type Middleware, ResponseError } from "vscode-languageclient/node";
import { filterCodeActions } from "./codeActionFilter";
import { getConsent } from "./consent";
import { createRemoteSelector } from "./documentSelector";
import { INVALID_TOKEN_CODE } from "./protocol";
import { getUserSetting } from "./settings";
import { connectSocket, parseAddress } from "./socket";
import { type RecoveryAction, StartupError } from "./startupError";
import { syncSuppressions } from "./suppressions";
import type { Transport } from "./transport";

const CONSENT_ACTION = { title: "Choose", command: "plagls.chooseDestination" };
const ENTER_TOKEN_ACTION = { title: "Enter Token", command: "plagls.enterToken" };

/** Denies what LSP lets a server do: register for more documents, read settings, edit files
 * and open links. */
const RESTRICTED_MIDDLEWARE: Middleware = {
  handleRegisterCapability: async () => {},
  sendNotification: async (type, next, params) => {
    const method = typeof type === "string" ? type : type.method;
    if (!/^(notebookDocument|workspace)\//.test(method)) await next(type, params);
  },
  provideCodeActions: async (document, range, context, token, next) =>
    filterCodeActions((await next(document, range, context, token)) ?? [], document.uri),
  resolveCodeAction: (action) => action,
  workspace: {
    configuration: ({ items }) => items.map(() => null),
    handleApplyEdit: () => ({ applied: false }),
  },
  window: { showDocument: async () => ({ success: false }) },
};

/** Runs `recoveryAction`, which prompts the user, and returns the error to show meanwhile. */
function promptForRecovery(
  label: string,
  message: string,
  recoveryAction: RecoveryAction,
): StartupError {
  void commands.executeCommand(recoveryAction.command, message);
  return new StartupError(label, message, recoveryAction);
}

/** Returns undefined if this workspace uses a local server. */
export async function createTcpTransport(
  context: ExtensionContext,
): Promise<Transport | undefined> {
  const address = getUserSetting("course.address");
  const hasConsent = getConsent(address, context.workspaceState);
  if (hasConsent === false) return undefined;
  const endpoint = parseAddress(address);
  if (!hasConsent) {
    const message = `Nothing is checked or sent until you choose whether to use ${address}.`;
    throw promptForRecovery("choose where to check", message, CONSENT_ACTION);
  }
  const token = await context.secrets.get(address);
  return {
    address,
    clientOptions: {
      documentSelector: createRemoteSelector(workspace.workspaceFolders ?? []),
      initializationOptions: { token },
      middleware: RESTRICTED_MIDDLEWARE,
    },
    openStreams: (signal) => connectSocket(endpoint, getUserSetting("course.certificate"), signal),
    restoreState: (client) => syncSuppressions(client, context.workspaceState, address),
    classifyError(error) {
      if (!(error instanceof ResponseError && error.code === INVALID_TOKEN_CODE)) return undefined;
      const message = token
        ? "The course daemon rejected the token."
        : "This course needs a token.";
      return promptForRecovery("token needed", message, ENTER_TOKEN_ACTION);
    },
  };
}

/** Tokens are stored by address, so that none is sent to another course's daemon. */
export async function promptForToken(secrets: SecretStorage, reason = ""): Promise<void> {
  const address = getUserSetting("course.address");
  if (!address) return commands.executeCommand(CONSENT_ACTION.command);
  const token = await window.showInputBox({
    title: `Token for ${address}`,
    prompt: `${reason} Paste the one from your teacher. It is kept in the editor's secret storage.`,
    password: true,
    ignoreFocusOut: true,
  });
  if (token === undefined) return;
  await (token.trim() ? secrets.store(address, token.trim()) : secrets.delete(address));
  await commands.executeCommand("plagls.restart");
}
