// One Python virtual environment of the server.
import { existsSync, readFileSync } from "node:fs";
import { readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { ProcessError, type ProcessOptions, runProcess } from "../subprocess";
import type { Feature } from "./serverBundle";
import type { Uv } from "./uv";

export class VirtualEnvironment {
  constructor(readonly directory: string) {}

  getExecutablePath(name: "plagls" | "python" | "pip"): string {
    return process.platform === "win32"
      ? join(this.directory, "Scripts", `${name}.exe`)
      : join(this.directory, "bin", name);
  }

  /** Whether the installation of `feature` completed, and the base interpreter still exists. */
  hasFeature(feature: Feature): boolean {
    const markerPath = this.getMarkerPath(feature);
    return existsSync(markerPath) && existsSync(readFileSync(markerPath, "utf8"));
  }

  /** The marker contains the base interpreter's path. On Windows the environment's python.exe
   * is a copy of a launcher, so it still exists after that interpreter is uninstalled. */
  async markInstalled(feature: Feature): Promise<void> {
    const script = "import json, sys; print(json.dumps(sys._base_executable))";
    const stdout = await runProcess([this.getExecutablePath("python"), "-I", "-c", script]);
    await writeFile(this.getMarkerPath(feature), JSON.parse(stdout));
  }

  /** `python` is an interpreter's path, or, with `uv`, a version to find or download. */
  async create(python: string, uv: Uv | undefined, options: ProcessOptions): Promise<void> {
    await this.remove();
    await runProcess(
      uv
        ? [uv.path, "venv", "--no-project", "--python", python, this.directory]
        : [python, "-I", "-m", "venv", this.directory],
      { ...options, env: uv?.env },
    );
  }

  /** Runs `uv pip install`, or else the environment's pip, with `args`. */
  async installPackages(args: string[], uv: Uv | undefined, options: ProcessOptions) {
    const python = this.getExecutablePath("python");
    // The lock lists every dependency, and a source build would need a compiler.
    const installArgs = ["install", "--no-deps", "--only-binary", ":all:", ...args];
    if (uv) {
      const uvOptions = { ...options, env: uv.env };
      await runProcess(
        [uv.path, "pip", ...installArgs, "--compile-bytecode", "--python", python],
        uvOptions,
      );
      return;
    }
    const logPath = join(this.directory, "pip.log");
    try {
      await runProcess([python, "-I", "-m", "pip", ...installArgs, "--log", logPath], options);
    } catch (error) {
      if (!(error instanceof ProcessError)) throw error;
      // pip prints "No matching distribution" for an HTTP error too. Only its log has the cause.
      const log = await readFile(logPath, "utf8").catch(() => "");
      const fetchErrors = log.match(/Could not fetch URL .*/g) ?? [];
      for (const line of fetchErrors) options.log?.info(line);
      error.output = [error.output, ...fetchErrors].join("\n");
      throw error;
    } finally {
      await rm(logPath, { force: true });
    }
  }

  async remove(): Promise<void> {
    // The marker goes first: on Windows, a running server's files cannot be deleted.
    await rm(this.getMarkerPath("base"), { force: true });
    await rm(this.directory, { recursive: true, force: true });
  }

  private getMarkerPath(feature: Feature): string {
    return join(this.directory, `installed-${feature}`);
  }
}
