// Runs subprocesses: never through a shell, and never in the workspace, whose files could shadow
// an executable or a Python module.
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { homedir } from "node:os";
import { createInterface } from "node:readline";

export type Command = readonly [executable: string, ...args: string[]];

export interface ProcessOptions {
  log?: { info(message: string): void };
  signal?: AbortSignal;
  /** Added to this process's environment variables. */
  env?: Record<string, string>;
}

export class ProcessError extends Error {
  constructor(
    executable: string,
    exitStatus: number | string,
    /** stdout and stderr, interleaved. */
    public output: string,
  ) {
    const lines = output.split("\n").filter((line) => line.trim() && !line.startsWith("[notice]"));
    const lastLine = lines.at(-1)?.trim() ?? "no output";
    super(`${executable} exited with status ${exitStatus}: ${lastLine}`);
  }
}

/** Starts `command`, and copies its stderr to `log`. */
export function spawnProcess(
  [executable, ...args]: Command,
  { log, signal, env }: ProcessOptions,
): ChildProcessWithoutNullStreams {
  const child = spawn(executable, args, {
    cwd: homedir(),
    env: { ...process.env, ...env },
    windowsHide: true,
    signal,
  });
  createInterface(child.stderr).on("line", (line) => log?.info(line));
  return child;
}

/** Returns the stdout of `command`. Throws ProcessError if its exit status is not 0. */
export async function runProcess(command: Command, options: ProcessOptions = {}): Promise<string> {
  options.log?.info(command.join(" "));
  const child = spawnProcess(command, options);
  child.stdin.end();
  const stdoutLines: string[] = [];
  const outputLines: string[] = [];
  createInterface(child.stderr).on("line", (line) => outputLines.push(line));
  createInterface(child.stdout).on("line", (line) => {
    options.log?.info(line);
    stdoutLines.push(line);
    outputLines.push(line);
  });
  const [exitCode, signalName] = await once(child, "close");
  if (exitCode !== 0) {
    throw new ProcessError(command[0], exitCode ?? signalName, outputLines.join("\n"));
  }
  return stdoutLines.join("\n");
}

/** Returns the stdout of `command`, or undefined if it is missing or fails. */
export function probeCommand(command: Command, signal?: AbortSignal): Promise<string | undefined> {
  return runProcess(command, { signal }).catch(() => undefined);
}
