// The server files in the .vsix, as buildServerBundle.mjs writes them.
import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { join } from "node:path";

/** A set of locked requirements. "meaning" includes "base". */
export type Feature = "base" | "meaning";

export interface UvRelease {
  version: string;
  /** By `${process.platform}-${process.arch}`. */
  wheels: Record<string, { url: string; sha256: string }>;
}

export interface ServerBundle {
  wheelPath: string;
  requirementsPaths: Record<Feature, string>;
  /** MAJOR.MINOR of the Python that supports every feature. It is also the minimum version. */
  pythonVersion: string;
  uv: UvRelease;
  /** Changes whenever the wheel, the locked requirements or `pythonVersion` change. */
  digest: string;
}

export async function readServerBundle(directory: string): Promise<ServerBundle> {
  const manifest = await readFile(join(directory, "manifest.json"), "utf8");
  const { wheel, pythonVersion, uv } = JSON.parse(manifest);
  const wheelPath = join(directory, wheel);
  const requirementsPaths = {
    base: join(directory, "requirements-base.txt"),
    meaning: join(directory, "requirements-meaning.txt"),
  };
  const hash = createHash("sha256").update(pythonVersion);
  for (const path of [wheelPath, ...Object.values(requirementsPaths)]) {
    hash.update(await readFile(path));
  }
  const digest = hash.digest("hex").slice(0, 12);
  return { wheelPath, requirementsPaths, pythonVersion, uv, digest };
}
