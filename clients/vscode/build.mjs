// Builds dist/ for the .vsix: the client, the server bundle, the sample course and the licenses.
import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { buildSync } from "esbuild";
import markupFormats from "../../plagls/parsing/prose_extensions.json" with { type: "json" };
import { buildServerBundle } from "./buildServerBundle.mjs";
import manifest from "./package.json" with { type: "json" };

// VS Code reads activationEvents from package.json, which cannot import the server's language ids.
const missingEvents = Object.values(markupFormats)
  .flatMap((format) => format.language_ids.map((id) => `onLanguage:${id}`))
  .filter((event) => !manifest.activationEvents.includes(event));
if (missingEvents.length) {
  throw new Error(`activationEvents in package.json lacks ${missingEvents.join(", ")}`);
}

rmSync("dist", { recursive: true, force: true });
const { metafile } = buildSync({
  entryPoints: ["src/extension.ts"],
  outfile: "dist/extension.js",
  bundle: true,
  minify: true,
  platform: "node",
  target: "node22", // the extension host of engines.vscode, not the Node that builds
  external: ["vscode"],
  metafile: true,
});

buildServerBundle("../..", "dist/server");
cpSync("../../fixtures/course", "dist/sample", { recursive: true });

const bundledPackageDirectories = Object.keys(metafile.inputs).flatMap(
  (path) => path.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? [],
);
const licenses = ["../..", ...new Set(bundledPackageDirectories)].map((directory) => {
  const packageName = directory.split("node_modules/").slice(1).pop() ?? "plagls";
  const licenseFile = readdirSync(directory).find((name) => /^licen[cs]e/i.test(name));
  return `${packageName}\n\n${readFileSync(`${directory}/${licenseFile}`, "utf8")}`;
});
writeFileSync("dist/LICENSES.txt", licenses.join("\n\n"));
