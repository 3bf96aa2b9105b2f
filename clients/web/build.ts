// Bundles src/ into the Python package. With --check, fails if the committed bundle differs.

import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

const OUTPUT_PATH = "../../plagls/web/static/draft-page.js";
const NOTICES_PATH = "../../plagls/web/static/draft-page.licenses.txt";

function readLicense(directory: string): string {
  const fileName = readdirSync(directory).find((name) => /^licen[cs]e/i.test(name));
  if (!fileName) throw new Error(`${directory} has no licence file.`);
  const { name, version } = JSON.parse(readFileSync(`${directory}/package.json`, "utf8"));
  return `${name} ${version}\n\n${readFileSync(`${directory}/${fileName}`, "utf8").trim()}\n`;
}

const { outputFiles, metafile } = await build({
  entryPoints: ["src/main.ts"],
  outfile: OUTPUT_PATH,
  banner: { js: "// Built from clients/web. Licences: draft-page.licenses.txt, beside this file." },
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2022",
  metafile: true,
  write: false,
});
const packageDirectories = Object.keys(metafile.inputs).flatMap(
  (path) => path.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? [],
);
const notices = [...new Set(packageDirectories)].sort().map(readLicense).join("\n----\n\n");
const contents = { [OUTPUT_PATH]: outputFiles[0]?.text ?? "", [NOTICES_PATH]: notices };

for (const [path, text] of Object.entries(contents)) {
  if (!process.argv.includes("--check")) {
    writeFileSync(path, text);
  } else if (readFileSync(path, "utf8") !== text) {
    console.error(`${path} is out of date. Run \`npm run build\`.`);
    process.exitCode = 1;
  }
}
