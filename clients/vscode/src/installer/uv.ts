// Locates or downloads uv, which can in turn download Python.
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, rename, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { unzipSync } from "fflate";
import { type ProcessOptions, probeCommand } from "../subprocess";
import type { UvRelease } from "./serverBundle";

const EXECUTABLE_NAME = process.platform === "win32" ? "uv.exe" : "uv";

export interface Uv {
  path: string;
  version: string;
  env?: Record<string, string>;
}

/** The extension's private uv keeps the interpreters that it downloads in `storageDirectory`,
 * and uses no persistent cache. */
function getPrivateUv({ version }: UvRelease, storageDirectory: string): Uv {
  const path = join(storageDirectory, "uv", version, EXECUTABLE_NAME);
  const env = { UV_PYTHON_INSTALL_DIR: join(storageDirectory, "python"), UV_NO_CACHE: "1" };
  return { path, version, env };
}

/** Returns the private uv if it has been downloaded, or else the one on PATH. */
export async function findUv(
  release: UvRelease,
  storageDirectory: string,
  signal?: AbortSignal,
): Promise<Uv | undefined> {
  const privateUv = getPrivateUv(release, storageDirectory);
  if (existsSync(privateUv.path)) return privateUv;
  const version = (await probeCommand(["uv", "--version"], signal))?.split(/\s+/)[1];
  return version ? { path: "uv", version } : undefined;
}

async function downloadExecutable(release: UvRelease, { log, signal }: ProcessOptions) {
  const platform = `${process.platform}-${process.arch}`;
  const wheel = release.wheels[platform];
  if (!wheel) throw new Error(`uv ${release.version} has no build for ${platform}`);
  log?.info(`Downloading ${wheel.url}`);
  let archive: Uint8Array;
  try {
    const response = await fetch(wheel.url, { signal });
    if (!response.ok) throw new Error(`HTTP status ${response.status}`);
    archive = new Uint8Array(await response.arrayBuffer());
  } catch (error) {
    const { cause, message } = error as Error;
    const reason = (cause instanceof Error && cause.message) || message;
    throw new Error(`Failed to download uv from ${new URL(wheel.url).host}: ${reason}`);
  }
  const sha256 = createHash("sha256").update(archive).digest("hex");
  if (sha256 !== wheel.sha256) {
    throw new Error(`Hash mismatch for uv: expected ${wheel.sha256}, got ${sha256}`);
  }
  const [executable] = Object.values(
    unzipSync(archive, { filter: ({ name }) => name.endsWith(`/scripts/${EXECUTABLE_NAME}`) }),
  );
  if (!executable) throw new Error(`${wheel.url} does not contain ${EXECUTABLE_NAME}`);
  return executable;
}

export async function downloadUv(
  release: UvRelease,
  storageDirectory: string,
  options: ProcessOptions,
): Promise<Uv> {
  const uv = getPrivateUv(release, storageDirectory);
  const executable = await downloadExecutable(release, options);
  const temporaryPath = `${uv.path}.${process.pid}.tmp`;
  await mkdir(dirname(uv.path), { recursive: true });
  await writeFile(temporaryPath, executable, { mode: 0o755 });
  await rename(temporaryPath, uv.path);
  return uv;
}
