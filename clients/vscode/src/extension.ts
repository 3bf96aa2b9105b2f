// The entry point: registers the commands, views and listeners. The server does all checking.
import { commands, type ExtensionContext, type Uri, window, workspace } from "vscode";
import { ClientManager } from "./clientManager";
import { promptForConsent } from "./consent";
import { DraftTracker, getActiveDraft } from "./drafts";
import { registerExtractedText } from "./extractedText";
import { registerFindingsView } from "./findingsView";
import { useNearbyReferences, watchNearbyReferences } from "./nearbyReferences";
import { addReferences, chooseReferenceDirectory, reindexReferences } from "./references";
import { exportReport, openAnnotatedCopy } from "./reports";
import { openSample, showSampleEssay } from "./sample";
import { getLocalState, getUserSetting } from "./settings";
import { runSetup, watchRequiredFeature } from "./setup";
import { registerSideBySideView } from "./sideBySide";
import { registerStatusBarItem } from "./statusBar";
import { createStdioTransport } from "./stdioTransport";
import { executeFindingCommand, type FindingTarget } from "./suppressions";
import { createTcpTransport, promptForToken } from "./tcpTransport";

/** A change to these needs a new transport. The server reloads the other settings itself. */
const TRANSPORT_SETTINGS = ["plagls.path", "plagls.course", "plagls.meaning"];

let activeManager: ClientManager | undefined;

export function activate(context: ExtensionContext): void {
  const log = window.createOutputChannel("plagls", { log: true });
  const createTransport = async () =>
    (await createTcpTransport(context)) ?? createStdioTransport(context, log);
  const manager = new ClientManager(createTransport, log);
  const tracker = new DraftTracker(manager);
  const restartClient = () => manager.isStarted && manager.restartClient();
  // The extension activates in every window, because opening a Word file is no activation event.
  const startForDraft = () => getActiveDraft() && manager.ensureStarted();
  const commandHandlers = {
    "plagls.reindexFolder": () => reindexReferences(manager),
    "plagls.chooseFolder": () => chooseReferenceDirectory(manager, context.workspaceState),
    "plagls.addReference": (uri?: Uri, selection?: Uri[]) =>
      addReferences(
        manager,
        tracker.currentDraft?.uri,
        selection ?? (uri?.scheme ? [uri] : undefined),
      ),
    "plagls.useNearbyReferences": (uri: string) =>
      useNearbyReferences(manager, getLocalState(context), uri),
    "plagls.exportReport": () => exportReport(manager, tracker.currentDraft),
    "plagls.openAnnotatedCopy": () => openAnnotatedCopy(manager, tracker.currentDraft),
    "plagls.ignoreFinding": ({ target }: { target: FindingTarget }) =>
      executeFindingCommand(manager, "plagls.ignorePassage", target),
    "plagls.restoreFinding": ({ target }: { target: FindingTarget }) =>
      executeFindingCommand(manager, "plagls.restore", target),
    "plagls.openSample": () => openSample(context),
    "plagls.setUp": () => runSetup(context, log),
    "plagls.chooseDestination": () => promptForConsent(context.workspaceState),
    "plagls.enterToken": (reason?: string) => promptForToken(context.secrets, reason),
    "plagls.restart": () => manager.restartClient(),
    "plagls.showLog": () => log.show(),
  };
  context.subscriptions.push(
    log,
    ...Object.entries(commandHandlers).map(([id, handler]) =>
      commands.registerCommand(id, handler),
    ),
    watchRequiredFeature(restartClient),
    tracker,
    tracker.onDidChange(startForDraft),
    watchNearbyReferences(manager, tracker, getLocalState(context)),
    registerExtractedText(manager, tracker),
    registerStatusBarItem(manager, tracker),
    registerFindingsView(manager, tracker),
    registerSideBySideView(manager),
    workspace.onDidCloseTextDocument(({ uri }) => manager.deleteStatus(uri)),
    workspace.onDidGrantWorkspaceTrust(restartClient),
    workspace.onDidChangeWorkspaceFolders(() => {
      if (getUserSetting("course.address")) restartClient();
    }),
    workspace.onDidChangeConfiguration((event) => {
      if (TRANSPORT_SETTINGS.some((name) => event.affectsConfiguration(name))) restartClient();
    }),
  );
  activeManager = manager;
  startForDraft();
  showSampleEssay(context);
}

export async function deactivate(): Promise<void> {
  await activeManager?.stopClient();
}
