// Installs the bundled server in the extension's storage directory. No module in this directory
// imports "vscode", so the tests also run the installer in plain Node.
import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { getErrorMessage } from "../errorMessage";
import { type ProcessOptions, runProcess } from "../subprocess";
import {
  describeDownloadFailure,
  describePackageFailure,
  InstallError,
  isVenvModuleMissing,
  throwIfDiskFull,
} from "./errors";
import {
  compareVersions,
  findInterpreters,
  type Interpreter,
  probeInterpreter,
} from "./interpreters";
import type { Feature, ServerBundle } from "./serverBundle";
import { downloadUv, findUv, type Uv } from "./uv";
import { VirtualEnvironment } from "./virtualEnvironment";

export class Installer {
  /** On `bundle.pythonVersion`. */
  private readonly primary: VirtualEnvironment;
  /** On a later Python, with the base feature only. It is used until `primary` is installed. */
  private readonly fallback: VirtualEnvironment;
  private readonly environmentsDirectory: string;
  private options: ProcessOptions = {};
  private uv?: Uv;

  constructor(
    private readonly bundle: ServerBundle,
    private readonly storageDirectory: string,
  ) {
    // The digest in each name keeps a new release from running an old server or old packages.
    this.environmentsDirectory = join(storageDirectory, "environments");
    this.primary = new VirtualEnvironment(join(this.environmentsDirectory, bundle.digest));
    this.fallback = new VirtualEnvironment(`${this.primary.directory}-fallback`);
  }

  /** Returns the environment in which `feature` is installed, if any. */
  findEnvironment(feature: Feature): VirtualEnvironment | undefined {
    return [this.primary, this.fallback].find((environment) => environment.hasFeature(feature));
  }

  /** Throws InstallError. If only "meaning" fails, the base feature remains installed. */
  async install(feature: Feature, options: ProcessOptions): Promise<void> {
    this.options = options;
    try {
      this.uv = await findUv(this.bundle.uv, this.storageDirectory, options.signal);
      if (!this.primary.hasFeature("base")) await this.installServer(feature);
      if (feature === "meaning") {
        await this.installFeature(this.primary, feature, this.bundle.pythonVersion);
      }
    } catch (error) {
      this.throwIfFatal(error);
      throw error instanceof InstallError ? error : new InstallError(getErrorMessage(error));
    }
  }

  private throwIfFatal(error: unknown): void {
    this.options.signal?.throwIfAborted();
    throwIfDiskFull(error, this.storageDirectory);
  }

  /** Installs the base feature in `primary`, or else in `fallback`. */
  private async installServer(requestedFeature: Feature): Promise<void> {
    const { pythonVersion } = this.bundle;
    const interpreters = await findInterpreters(pythonVersion, this.options.signal);
    const exact = interpreters.find(({ version }) => version === pythonVersion);
    const later = interpreters.find(({ version }) => version !== pythonVersion);
    if (exact) {
      await this.createFromInterpreter(this.primary, exact);
      return this.installBase(this.primary, pythonVersion);
    }
    const failure = await this.createWithManagedPython();
    if (!failure) return this.installBase(this.primary, pythonVersion);

    const cause = `Python ${pythonVersion} is not installed and could not be downloaded: ${failure}`;
    const remedy = `Check the internet connection, or install Python ${pythonVersion} from [python.org](https://www.python.org/downloads/) and restart the editor`;
    if (!later) throw new InstallError(`${cause}. ${remedy}`);
    this.options.log?.info(`${cause}. Using Python ${later.version}, without meaning.`);
    if (!this.fallback.hasFeature("base")) {
      await this.createFromInterpreter(this.fallback, later);
      await this.installBase(this.fallback, later.version);
    }
    if (requestedFeature === "meaning") {
      throw new InstallError(
        `Its packages have no build for Python ${later.version}. ${cause}. ${remedy}`,
      );
    }
  }

  /** Creates `environment` with an installed uv, else the venv module, else a downloaded uv. */
  private async createFromInterpreter(environment: VirtualEnvironment, { path }: Interpreter) {
    try {
      await environment.create(path, this.uv, this.options);
    } catch (error) {
      if (!isVenvModuleMissing(error)) throw error;
      this.uv = await this.downloadUv().catch((downloadError) => {
        this.throwIfFatal(downloadError);
        throw new InstallError(
          `${path} has no venv module, and uv could not be downloaded instead: ${describeDownloadFailure(downloadError)}. Install the module (python3-venv on Debian and Ubuntu), or check the internet connection`,
        );
      });
      await environment.create(path, this.uv, this.options);
    }
  }

  /** Creates `primary` on a Python that uv finds or downloads. Returns the cause of a failure. */
  private async createWithManagedPython(): Promise<string | undefined> {
    const installedUv = this.uv;
    if (installedUv) {
      const failure = await this.tryCreatePrimary(async () => installedUv);
      // Each uv release has a fixed list of downloads, so an older one may lack this Python.
      const isOutdated = compareVersions(installedUv.version, this.bundle.uv.version) < 0;
      if (!failure || !isOutdated) return failure;
    }
    return this.tryCreatePrimary(() => this.downloadUv());
  }

  private async tryCreatePrimary(getUv: () => Promise<Uv>): Promise<string | undefined> {
    const { pythonVersion } = this.bundle;
    try {
      const uv = await getUv();
      await this.primary.create(pythonVersion, uv, this.options);
      if (!(await probeInterpreter([this.primary.getExecutablePath("python")]))) {
        throw new Error(`uv ${uv.version} selected a 32-bit, free-threaded or pre-release build`);
      }
      this.uv = uv;
      return undefined;
    } catch (error) {
      this.throwIfFatal(error);
      this.options.log?.info(getErrorMessage(error));
      return describeDownloadFailure(error);
    }
  }

  private downloadUv(): Promise<Uv> {
    return downloadUv(this.bundle.uv, this.storageDirectory, this.options);
  }

  private async installBase(environment: VirtualEnvironment, pythonVersion: string) {
    await this.installFeature(environment, "base", pythonVersion);
    await this.removeEnvironmentsExcept(environment);
  }

  private async installFeature(
    environment: VirtualEnvironment,
    feature: Feature,
    pythonVersion: string,
  ): Promise<void> {
    const { requirementsPaths, wheelPath } = this.bundle;
    try {
      // An environment that uv created has no pip.
      if (!existsSync(environment.getExecutablePath("pip"))) this.uv ??= await this.downloadUv();
      const requirements = ["--require-hashes", "-r", requirementsPaths[feature]];
      await environment.installPackages(requirements, this.uv, this.options);
      if (feature === "base") {
        await environment.installPackages([wheelPath], this.uv, this.options);
        await runProcess([environment.getExecutablePath("plagls"), "--version"], this.options);
      }
    } catch (error) {
      this.throwIfFatal(error);
      throw new InstallError(describePackageFailure(error, pythonVersion));
    }
    await environment.markInstalled(feature);
  }

  private async removeEnvironmentsExcept(current: VirtualEnvironment): Promise<void> {
    for (const name of await readdir(this.environmentsDirectory)) {
      const directory = join(this.environmentsDirectory, name);
      if (directory === current.directory) continue;
      await new VirtualEnvironment(directory).remove().catch((error) => {
        this.options.log?.info(`Could not remove ${directory}: ${getErrorMessage(error)}`);
      });
    }
  }
}
