// Translates a failure of uv, pip, venv or the file system into its cause and a remedy.
import { getErrorMessage } from "../errorMessage";
import { ProcessError } from "../subprocess";

/** Its message already states the cause and the remedy. */
export class InstallError extends Error {}

const DISK_FULL = /No space left on device|ENOSPC|not enough space on the disk|quota exceeded/i;
const NO_VENV_MODULE = /ensurepip is not available|No module named '?venv|'ensurepip'/;
const HASH_MISMATCH = /Hash mismatch|DO NOT MATCH THE HASHES/;
const BAD_CERTIFICATE = /CERTIFICATE_VERIFY_FAILED|invalid peer certificate|self-signed cert/;
// A 404 is a missing project, which is normal where several indexes are configured.
const NETWORK_FAILURE =
  /Failed to (fetch|download)|Could not fetch URL \S+ (?!404)|Max retries exceeded|HTTP error \d|incomplete-download|connection-(failed|timeout)|network was disabled|could not be queried|40[13] (Unauthorized|Forbidden)/;
const NO_WHEEL =
  /No matching distribution found for (\S+)|Because (\S+) has no (?:usable )?wheels|there is no version of (\S+)|Because (\S+) was not found/;

function getOutput(error: unknown): string {
  const output = error instanceof ProcessError ? error.output : String(error);
  return output.replace(/[\s│]+/g, " "); // uv wraps its messages
}

/** Throws if `error` is a full disk, which no other installation method can work around. */
export function throwIfDiskFull(error: unknown, storageDirectory: string): void {
  if (!DISK_FULL.test(getOutput(error))) return;
  throw new InstallError(
    `The disk is full. Free about 1 GB on the drive that contains ${storageDirectory}, then try again`,
  );
}

export function isVenvModuleMissing(error: unknown): boolean {
  return NO_VENV_MODULE.test(getOutput(error));
}

/** Returns a clause that says why uv or Python could not be downloaded. */
export function describeDownloadFailure(error: unknown): string {
  const output = getOutput(error);
  if (BAD_CERTIFICATE.test(output)) return "the download server's TLS certificate is not trusted";
  if (HASH_MISMATCH.test(output)) return "the downloaded file has the wrong SHA-256";
  if (NETWORK_FAILURE.test(output)) return "the download server cannot be reached";
  return getErrorMessage(error);
}

/** Returns the cause and remedy of a failure to install packages on Python `pythonVersion`. */
export function describePackageFailure(error: unknown, pythonVersion: string): string {
  const output = getOutput(error);
  if (HASH_MISMATCH.test(output)) {
    return "A downloaded package does not match its locked SHA-256. A proxy or mirror may have altered it; try again on another network";
  }
  if (BAD_CERTIFICATE.test(output)) {
    return "The package index's TLS certificate is not trusted. Sign in to the network or use another one; behind a TLS proxy, set SSL_CERT_FILE (for uv) or PIP_CERT to its certificate";
  }
  if (NETWORK_FAILURE.test(output)) {
    return "The package index cannot be reached. Check the internet connection and any proxy (HTTPS_PROXY), then try again";
  }
  const requirement = NO_WHEEL.exec(output)?.slice(1).find(Boolean);
  if (requirement) {
    return `The package index has no wheel of ${requirement} for Python ${pythonVersion} on ${process.platform}-${process.arch}. Update the operating system or the index mirror, or use a course daemon`;
  }
  return getErrorMessage(error);
}
