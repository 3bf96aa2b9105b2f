// Finds the installed Python interpreters that can run the server.
import { type Command, probeCommand } from "../subprocess";

export interface Interpreter {
  path: string;
  /** MAJOR.MINOR */
  version: string;
}

/** Prints nothing for a build that the locked packages have no wheels for: PyPy, 32-bit,
 * free-threaded or a pre-release. */
const PROBE_SCRIPT = [
  "import json, sys, sysconfig",
  "supported = sys.implementation.name == 'cpython' and sys.maxsize > 2**32",
  "supported &= sys.version_info.releaselevel == 'final'",
  "supported &= not sysconfig.get_config_var('Py_GIL_DISABLED')",
  "info = dict(path=sys.executable, version='%d.%d' % sys.version_info[:2])",
  "supported and print(json.dumps(info))",
].join("; ");

export function compareVersions(left: string, right: string): number {
  return left.localeCompare(right, "en", { numeric: true });
}

/** Returns undefined if `command` does not start a supported interpreter. */
export async function probeInterpreter(
  command: Command,
  signal?: AbortSignal,
): Promise<Interpreter | undefined> {
  const stdout = await probeCommand([...command, "-I", "-c", PROBE_SCRIPT], signal);
  // A launcher may print messages of its own first.
  const json = stdout?.split("\n").findLast((line) => line.startsWith('{"path"'));
  return json ? JSON.parse(json) : undefined;
}

/** Returns the interpreters of `minimumVersion` or later, oldest first. */
export async function findInterpreters(
  minimumVersion: string,
  signal?: AbortSignal,
): Promise<Interpreter[]> {
  const nextVersion = minimumVersion.replace(/\d+$/, (minor) => String(Number(minor) + 1));
  const commands: Command[] =
    process.platform === "win32"
      ? [["py", `-${minimumVersion}`], [`python${minimumVersion}`], ["py", "-3"], ["python"]]
      : [[`python${minimumVersion}`], [`python${nextVersion}`], ["python3"], ["python"]];
  const interpreters: Interpreter[] = [];
  for (const command of commands) {
    const interpreter = await probeInterpreter(command, signal);
    if (!interpreter || compareVersions(interpreter.version, minimumVersion) < 0) continue;
    interpreters.push(interpreter);
    if (interpreter.version === minimumVersion) break;
  }
  return interpreters.toSorted((left, right) => compareVersions(left.version, right.version));
}
