// Finds a plagls executable that the user installed. It takes precedence over the bundled server.
import { homedir } from "node:os";
import { getErrorMessage } from "./errorMessage";
import { getUserSetting } from "./settings";
import { createOpenSettingAction, StartupError } from "./startupError";
import { probeCommand, runProcess } from "./subprocess";

/** Returns `plagls.path`, or else plagls on PATH. Throws if `plagls.path` is set and fails. */
export async function findExecutable(): Promise<string | undefined> {
  const configuredPath = getUserSetting("path").replace(/^~(?=[\\/])/, homedir);
  if (!configuredPath) return (await probeCommand(["plagls", "--version"])) ? "plagls" : undefined;
  await runProcess([configuredPath, "--version"]).catch((error) => {
    const message = `The setting plagls.path names ${configuredPath}, which does not run (${getErrorMessage(error)}). Correct or clear it.`;
    throw new StartupError("cannot start", message, createOpenSettingAction("plagls.path"));
  });
  return configuredPath;
}
