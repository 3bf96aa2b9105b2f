// The transport to a local server subprocess.
import { once } from "node:events";
import type { ExtensionContext, LogOutputChannel } from "vscode";
import { LOCAL_SELECTOR } from "./documentSelector";
import { findExecutable } from "./findExecutable";
import { sendAcceptedReferences } from "./nearbyReferences";
import { getLocalState, getRequiredFeature, handleConfigurationRequest } from "./settings";
import { createInstaller, offerSetup, SETUP_ACTION } from "./setup";
import { StartupError } from "./startupError";
import { spawnProcess } from "./subprocess";
import { syncSuppressions } from "./suppressions";
import type { Transport } from "./transport";

const MEANING_NOTICE =
  'Matching by meaning is off, because its packages are not installed. Run "plagls: Set Up the Checker".';

interface ServerExecutable {
  path: string;
  /** `meaning` is on, but its packages are not installed. */
  isMeaningMissing: boolean;
}

async function findServer(context: ExtensionContext): Promise<ServerExecutable> {
  const path = await findExecutable();
  if (path) return { path, isMeaningMissing: false };
  const installer = await createInstaller(context);
  const feature = await getRequiredFeature();
  const isFeatureMissing = !installer.findEnvironment(feature);
  if (isFeatureMissing) void offerSetup(feature);
  const environment = installer.findEnvironment("base");
  if (!environment) {
    throw new StartupError(
      "not set up",
      "Nothing is checked until the checker is set up.",
      SETUP_ACTION,
    );
  }
  return { path: environment.getExecutablePath("plagls"), isMeaningMissing: isFeatureMissing };
}

export async function createStdioTransport(
  context: ExtensionContext,
  log: LogOutputChannel,
): Promise<Transport> {
  const { path, isMeaningMissing } = await findServer(context);
  return {
    notice: isMeaningMissing ? MEANING_NOTICE : undefined,
    clientOptions: {
      documentSelector: LOCAL_SELECTOR,
      synchronize: { configurationSection: "plagls" },
      middleware: {
        workspace: {
          configuration: (params) =>
            handleConfigurationRequest(params, context.workspaceState, isMeaningMissing),
        },
      },
    },
    restoreState(client) {
      syncSuppressions(client, getLocalState(context), "");
      sendAcceptedReferences(client, getLocalState(context));
    },
    async openStreams() {
      log.info(`Starting ${path}`);
      const child = spawnProcess([path, "serve"], { log });
      await once(child, "spawn");
      return { reader: child.stdout, writer: child.stdin, close: () => child.kill() };
    },
  };
}
