// Builds the server bundle that src/installer/serverBundle.ts reads.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "smol-toml";

/** The wheel platform tag for each `${process.platform}-${process.arch}`. */
const UV_PLATFORM_TAGS = {
  "darwin-arm64": /macosx_\w+_arm64/,
  "darwin-x64": /macosx_\w+_x86_64/,
  // The musl builds are statically linked, so they run on every distribution.
  "linux-arm64": /musllinux_\w+_aarch64/,
  "linux-x64": /musllinux_\w+_x86_64/,
  "win32-arm64": /win_arm64/,
  "win32-x64": /win_amd64/,
};

function runUv(args, input) {
  return execFileSync("uv", args, { input, encoding: "utf8", stdio: ["pipe", "pipe", "inherit"] });
}

/** Returns the URL and SHA-256 of uv's wheel for each platform, at the version that builds. */
function resolveUvRelease() {
  const version = runUv(["--version"]).split(/\s+/)[1];
  const command = "pip compile - --quiet --universal --format pylock.toml".split(" ");
  const [uvPackage] = parse(runUv(command, `uv==${version}`)).packages;
  const wheels = {};
  for (const [platform, tag] of Object.entries(UV_PLATFORM_TAGS)) {
    const wheel = uvPackage.wheels.find(({ url }) => tag.test(url));
    if (!wheel) throw new Error(`uv ${version} has no wheel for ${platform} (tag ${tag})`);
    wheels[platform] = { url: wheel.url, sha256: wheel.hashes.sha256 };
  }
  return { version, wheels };
}

export function buildServerBundle(projectDirectory, outputDirectory) {
  runUv(["build", "--wheel", "--no-create-gitignore", "-o", outputDirectory, projectDirectory]);
  const exportCommand = [
    ..."export --quiet --locked --no-default-groups --no-emit-project --no-header".split(" "),
    ...["--project", projectDirectory],
  ];
  writeFileSync(join(outputDirectory, "requirements-base.txt"), runUv(exportCommand));
  writeFileSync(
    join(outputDirectory, "requirements-meaning.txt"),
    runUv([...exportCommand, "--extra", "meaning"]),
  );
  const manifest = {
    wheel: readdirSync(outputDirectory).find((name) => name.endsWith(".whl")),
    pythonVersion: readFileSync(join(projectDirectory, ".python-version"), "utf8").trim(),
    uv: resolveUvRelease(),
  };
  writeFileSync(join(outputDirectory, "manifest.json"), JSON.stringify(manifest, null, 2));
}
