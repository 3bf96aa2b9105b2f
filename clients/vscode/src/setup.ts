// The set-up command: asks for consent to download, then runs the installer.
import {
  commands,
  Disposable,
  type ExtensionContext,
  type LogOutputChannel,
  ProgressLocation,
  window,
  workspace,
} from "vscode";
import { getErrorMessage } from "./errorMessage";
import { findExecutable } from "./findExecutable";
import { Installer } from "./installer/installer";
import { type Feature, readServerBundle } from "./installer/serverBundle";
import { getRequiredFeature } from "./settings";

export const SETUP_ACTION = { title: "Set Up", command: "plagls.setUp" };

const offeredFeatures = new Set<Feature>();
let isInstalling = false;

export async function createInstaller(context: ExtensionContext): Promise<Installer> {
  const bundle = await readServerBundle(context.asAbsolutePath("dist/server"));
  return new Installer(bundle, context.globalStorageUri.fsPath);
}

/** Prompts once per window and feature. After that, the status bar shows what is missing. */
export async function offerSetup(feature: Feature): Promise<void> {
  if (offeredFeatures.has(feature)) return;
  offeredFeatures.add(feature);
  await commands.executeCommand(SETUP_ACTION.command);
}

/** Calls `listener` when a change to a plagls.toml turns `meaning` on or off. */
export function watchRequiredFeature(listener: () => void): Disposable {
  let lastFeature = getRequiredFeature();
  const handleChange = async () => {
    const previousFeature = lastFeature;
    const feature = getRequiredFeature();
    lastFeature = feature;
    if ((await feature) !== (await previousFeature)) listener();
  };
  const watcher = workspace.createFileSystemWatcher("**/plagls.toml");
  watcher.onDidCreate(handleChange);
  watcher.onDidChange(handleChange);
  watcher.onDidDelete(handleChange);
  return Disposable.from(
    watcher,
    workspace.onDidChangeConfiguration(() => {
      lastFeature = getRequiredFeature();
    }),
    workspace.onDidGrantWorkspaceTrust(() => {
      lastFeature = getRequiredFeature();
    }),
  );
}

export async function runSetup(context: ExtensionContext, log: LogOutputChannel): Promise<void> {
  const installer = await createInstaller(context);
  const feature = await getRequiredFeature();
  if (installer.findEnvironment(feature) || (await findExecutable())) {
    void window.showInformationMessage("plagls is already set up.");
    return commands.executeCommand("plagls.restart");
  }
  const reason = installer.findEnvironment("base")
    ? "Matching by meaning needs more Python libraries. Download them"
    : "plagls needs to set up its checker. Download its Python libraries";
  const answer = await window.showInformationMessage(
    `${reason} from PyPI (with uv and Python, if need be)? Your writing is not sent anywhere.`,
    SETUP_ACTION.title,
    "Not Now",
  );
  if (answer !== SETUP_ACTION.title || isInstalling) return;

  const abortController = new AbortController();
  isInstalling = true;
  try {
    await window.withProgress(
      { location: ProgressLocation.Notification, title: "Setting up plagls", cancellable: true },
      (_progress, cancellation) => {
        cancellation.onCancellationRequested(() => abortController.abort());
        return installer.install(feature, { log, signal: abortController.signal });
      },
    );
  } catch (error) {
    if (!abortController.signal.aborted) {
      const subject = installer.findEnvironment("base") ? "Matching by meaning" : "plagls";
      void window
        .showErrorMessage(`${subject} could not be set up. ${getErrorMessage(error)}.`, "Show Log")
        .then((selection) => selection && log.show());
    }
  } finally {
    isInstalling = false;
  }
  // The base feature may be installed even if `feature` failed.
  if (installer.findEnvironment("base")) await commands.executeCommand("plagls.restart");
}
