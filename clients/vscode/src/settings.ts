// Reads the editor's settings, and answers the server's workspace/configuration requests.
import { parse } from "smol-toml";
import { type ExtensionContext, type Memento, Uri, type WorkspaceFolder, workspace } from "vscode";
import type { ConfigurationParams } from "vscode-languageclient/node";
import type { Feature } from "./installer/serverBundle";

/** The workspaceState key for the references of a window with no workspace folder. A user setting
 * would apply to every workspace, and override its plagls.toml. */
export const REFERENCES_STATE_KEY = "references";

/** The workspaceState of a window with no workspace folder is lost when the window closes. */
export function getLocalState(context: ExtensionContext): Memento {
  return workspace.workspaceFolders?.length ? context.workspaceState : context.globalState;
}

export function getUserSetting(name: "path" | "course.address" | "course.certificate"): string {
  return workspace.getConfiguration("plagls").get<string | null>(name)?.trim() ?? "";
}

/** Returns false if the file is absent or invalid. The server reports an invalid one. */
async function readMeaningFromToml({ uri }: WorkspaceFolder): Promise<boolean> {
  try {
    const content = await workspace.fs.readFile(Uri.joinPath(uri, "plagls.toml"));
    return parse(new TextDecoder().decode(content)).meaning === true;
  } catch {
    return false;
  }
}

/** Returns "meaning" if a setting, or else a trusted workspace's plagls.toml, turns it on. */
export async function getRequiredFeature(): Promise<Feature> {
  for (const folder of workspace.workspaceFolders ?? [undefined]) {
    const setting = workspace.getConfiguration("plagls", folder).get<boolean | null>("meaning");
    if (setting ?? (folder && workspace.isTrusted && (await readMeaningFromToml(folder)))) {
      return "meaning";
    }
  }
  return "base";
}

export function handleConfigurationRequest(
  { items }: ConfigurationParams,
  state: Memento,
  disableMeaning: boolean,
) {
  return items.map(({ scopeUri }) => {
    const scope = scopeUri ? Uri.parse(scopeUri) : null;
    const settings = JSON.parse(
      JSON.stringify(workspace.getConfiguration(undefined, scope).plagls),
    );
    if (!scope) settings.references = state.get(REFERENCES_STATE_KEY) ?? settings.references;
    // Otherwise an untrusted plagls.toml could trigger the download of an arbitrary model.
    if (!workspace.isTrusted) settings.meaning ??= false;
    if (disableMeaning) settings.meaning = false;
    return settings;
  });
}
