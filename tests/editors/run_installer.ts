// Runs the extension's installer without an editor, and prints the result as JSON.
// Usage: node run_installer.js BUNDLE_DIRECTORY STORAGE_DIRECTORY FEATURE
import { Installer } from "../../clients/vscode/src/installer/installer";
import { type Feature, readServerBundle } from "../../clients/vscode/src/installer/serverBundle";

async function main(bundleDirectory: string, storageDirectory: string, feature: Feature) {
  const installer = new Installer(await readServerBundle(bundleDirectory), storageDirectory);
  const error = await installer.install(feature, { log: { info: console.error } }).then(
    () => null,
    (error) => error.message,
  );
  const base = installer.findEnvironment("base")?.getExecutablePath("plagls") ?? null;
  const hasMeaning = installer.findEnvironment("meaning") !== undefined;
  console.log(JSON.stringify({ error, executable: base, has_meaning: hasMeaning }));
}

void main(...(process.argv.slice(2) as [string, string, Feature]));
