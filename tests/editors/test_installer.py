"""The extension's installer in plain Node, with real interpreters, uv and pip. The server bundle,
the package index and the Python download server are mocks."""

import json
import platform
import shutil
import subprocess
import tarfile
import zipfile
from dataclasses import dataclass
from pathlib import Path

import pytest

from editors.mirrors import NEXT_VERSION, PINNED_VERSION, compute_sha256, run_mirror
from editors.processes import REPOSITORY_ROOT, find_executable, find_free_port, find_python

pytestmark = pytest.mark.editor

SERVER_MODULE = """
import sys
from importlib.metadata import version

def main():
    print("Python %d.%d," % sys.version_info[:2], "dependency", version("dependency"))
"""
parametrize_installer = pytest.mark.parametrize("has_uv", [False, True], ids=["pip", "uv"])


def write_wheel(directory, name, version, files, tag="py3-none-any"):
    directory.mkdir(parents=True, exist_ok=True)
    path = directory / f"{name}-{version}-{tag}.whl"
    dist_info = f"{name}-{version}.dist-info"
    files = files | {
        f"{dist_info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
        f"{dist_info}/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n",
    }
    files[f"{dist_info}/RECORD"] = "".join(f"{member},,\n" for member in files)
    with zipfile.ZipFile(path, "w") as wheel:
        for member, content in files.items():
            wheel.writestr(member, content)
    return path


@dataclass
class InstallResult:
    error: str | None
    executable: str | None
    has_meaning: bool

    def run_server(self):
        assert self.executable, self.error
        return subprocess.check_output([self.executable], text=True).strip()


class Machine:
    """A user's machine, whose PATH is empty until `add_executable` is called."""

    def __init__(self, directory, mirror, installer_script, python_archive):
        self.mirror = mirror
        self.installer_script = installer_script
        self.bin_directory = directory / "bin"
        self.bundle_directory = directory / "bundle"
        self.storage_directory = directory / "Zoë Smith"
        self.bin_directory.mkdir()
        self.storage_directory.mkdir()
        self.environment = mirror.publish_python(python_archive) | {
            "HOME": str(directory),
            "PATH": str(self.bin_directory),
            "PIP_CONFIG_FILE": "/dev/null",
            "PIP_DISABLE_PIP_VERSION_CHECK": "1",
            "PIP_RETRIES": "0",
        }
        self.set_index_url(f"{mirror.url}/simple")
        self.write_bundle("1.0")
        write_wheel(mirror.directory / "simple/dependency", "dependency", "9.0", {})

    def set_index_url(self, url):
        self.environment |= {"PIP_INDEX_URL": url, "UV_DEFAULT_INDEX": url}

    def lock_package(self, name, version, tag):
        wheel = write_wheel(self.mirror.directory / "simple" / name, name, version, {}, tag)
        return f"{name}=={version} --hash=sha256:{compute_sha256(wheel)}\n"

    def write_bundle(self, dependency_version, dependency_tag="py3-none-any"):
        entry_points = "[console_scripts]\nplagls = plagls:main\n"
        files = {"plagls.py": SERVER_MODULE, "plagls-1.dist-info/entry_points.txt": entry_points}
        wheel_path = self.bundle_directory / "plagls-1-py3-none-any.whl"
        if not wheel_path.exists():
            write_wheel(self.bundle_directory, "plagls", "1", files)
        base = self.lock_package("dependency", dependency_version, dependency_tag)
        meaning = self.lock_package("runtime", "1", f"cp{PINNED_VERSION.replace('.', '')}-none-any")
        (self.bundle_directory / "requirements-base.txt").write_text(base)
        (self.bundle_directory / "requirements-meaning.txt").write_text(base + meaning)

        uv_files = {"uv-99.data/scripts/uv": f'#!/bin/sh\nexec "{find_executable("uv")}" "$@"\n'}
        uv_wheel = write_wheel(self.mirror.directory, "uv", "99", uv_files)
        download = {"url": f"{self.mirror.url}/{uv_wheel.name}", "sha256": compute_sha256(uv_wheel)}
        architecture = {"x86_64": "x64", "aarch64": "arm64"}[platform.machine()]
        manifest = {
            "wheel": wheel_path.name,
            "pythonVersion": PINNED_VERSION,
            "uv": {"version": "0.9.0", "wheels": {f"linux-{architecture}": download}},
        }
        (self.bundle_directory / "manifest.json").write_text(json.dumps(manifest))

    def add_executable(self, name, target):
        (self.bin_directory / name).symlink_to(target)

    def add_tools(self, python_version, has_uv):
        if python_version:
            self.add_executable("python3", find_python(python_version))
        if has_uv:
            self.add_executable("uv", find_executable("uv"))

    def block_downloads(self):
        """Block uv's wheel and the Python archive, but not the package index."""
        self.mirror.error_statuses |= {"/uv-": 503, "/python": 503}

    def list_environments(self):
        return sorted((self.storage_directory / "environments").iterdir())

    def install(self, feature="base", command_prefix=()):
        command = [find_executable("node"), self.installer_script, self.bundle_directory]
        command = [*command_prefix, *command, self.storage_directory, feature]
        stdout = subprocess.check_output(command, env=self.environment, timeout=180)
        return InstallResult(**json.loads(stdout))


@pytest.fixture(scope="module")
def installer_script(tmp_path_factory):
    output_path = tmp_path_factory.mktemp("installer") / "run_installer.js"
    esbuild = REPOSITORY_ROOT / "clients/vscode/node_modules/.bin/esbuild"
    source = Path(__file__).with_name("run_installer.ts")
    command = [esbuild, source, "--bundle", "--platform=node", f"--outfile={output_path}"]
    subprocess.run(command, check=True)
    return output_path


@pytest.fixture
def machine(tmp_path, installer_script, python_archive):
    (tmp_path / "mirror").mkdir()
    with run_mirror(tmp_path / "mirror") as mirror:
        yield Machine(tmp_path, mirror, installer_script, python_archive)
    shutil.rmtree(tmp_path)  # each downloaded interpreter takes over 100 MB


def extract_python(python_archive, directory):
    with tarfile.open(python_archive) as archive:
        archive.extractall(directory, filter="tar")
    return directory / f"python/bin/python{PINNED_VERSION}"


def assert_meaning_can_be_added(machine):
    result = machine.install()
    assert (result.error, result.has_meaning) == (None, False)
    assert result.run_server() == f"Python {PINNED_VERSION}, dependency 1.0"
    assert machine.install("meaning") == InstallResult(None, result.executable, True)


@parametrize_installer
def test_pinned_python_is_preferred_to_the_default_one(machine, has_uv):
    machine.add_tools(NEXT_VERSION, has_uv)
    machine.add_executable(f"python{PINNED_VERSION}", find_python(PINNED_VERSION))
    assert_meaning_can_be_added(machine)
    assert [path for path in machine.mirror.requested_paths if "/simple/" not in path] == []


@parametrize_installer
@pytest.mark.parametrize("python_version", [None, NEXT_VERSION])
def test_pinned_python_is_downloaded(machine, python_version, has_uv):
    machine.add_tools(python_version, has_uv)
    assert_meaning_can_be_added(machine)
    assert machine.mirror.requested_paths.count("/python.tar.gz") == 1


def test_older_python_is_not_used(machine):
    older_python = "/usr/bin/python3"
    script = "import sys; print(sys.version_info.minor)"
    if int(subprocess.check_output([older_python, "-c", script])) >= int(PINNED_VERSION[2:]):
        pytest.skip(f"{older_python} is not older than {PINNED_VERSION}")
    machine.add_executable("python3", older_python)
    assert_meaning_can_be_added(machine)


def test_outdated_uv_is_replaced_by_a_download(machine):
    outdated_uv = machine.bin_directory / "uv"
    outdated_uv.write_text('#!/bin/sh\n[ "$1" = --version ] && echo uv 0.4.0\n')
    outdated_uv.chmod(0o700)
    assert_meaning_can_be_added(machine)


@parametrize_installer
def test_later_python_is_the_fallback_until_downloads_work(machine, has_uv):
    machine.add_tools(NEXT_VERSION, has_uv)
    machine.block_downloads()
    assert machine.install().error is None

    result = machine.install("meaning")
    assert f"no build for Python {NEXT_VERSION}" in result.error
    assert "the download server cannot be reached" in result.error
    assert f"install Python {PINNED_VERSION}" in result.error
    assert result.run_server() == f"Python {NEXT_VERSION}, dependency 1.0"

    machine.mirror.error_statuses.clear()
    result = machine.install("meaning")
    assert (result.error, result.has_meaning) == (None, True)
    assert result.run_server() == f"Python {PINNED_VERSION}, dependency 1.0"
    assert machine.list_environments() == [Path(result.executable).parents[1]]


@parametrize_installer
def test_missing_python_is_reported(machine, has_uv):
    machine.add_tools(None, has_uv)
    machine.block_downloads()
    result = machine.install()
    assert f"Python {PINNED_VERSION} is not installed and could not be downloaded" in result.error
    assert "the download server cannot be reached" in result.error
    assert result.executable is None


def test_corrupt_uv_download_is_not_run(machine):
    write_wheel(machine.mirror.directory, "uv", "99", {"uv-99.data/scripts/uv": "corrupt"})
    assert "wrong SHA-256" in machine.install().error
    assert list(machine.storage_directory.rglob("uv")) == []


@pytest.mark.parametrize("module", ["venv", "ensurepip"])
def test_missing_venv_module_is_reported_or_worked_around(
    machine, python_archive, tmp_path, module
):
    machine.environment["PATH"] = str(extract_python(python_archive, tmp_path).parent)
    shutil.rmtree(tmp_path / f"python/lib/python{PINNED_VERSION}/{module}")
    machine.block_downloads()
    error = machine.install().error
    assert "has no venv module" in error
    assert "python3-venv" in error

    del machine.mirror.error_statuses["/uv-"]
    assert_meaning_can_be_added(machine)


@parametrize_installer
@pytest.mark.parametrize("http_status", [None, 403, 503])
def test_unreachable_index_is_reported(machine, has_uv, http_status):
    machine.add_tools(PINNED_VERSION, has_uv)
    if http_status:
        machine.mirror.error_statuses["/simple"] = http_status
    else:
        machine.set_index_url(f"http://127.0.0.1:{find_free_port()}/simple")
    result = machine.install()
    assert "The package index cannot be reached. Check the internet connection" in result.error
    assert result.executable is None


@parametrize_installer
def test_missing_wheel_is_reported(machine, has_uv):
    machine.add_tools(PINNED_VERSION, has_uv)
    machine.write_bundle("2.0", dependency_tag="py3-none-win32")
    expected = f"no wheel of dependency==2.0 for Python {PINNED_VERSION} on linux"
    assert expected in machine.install().error


@parametrize_installer
def test_altered_package_is_rejected(machine, has_uv):
    machine.add_tools(PINNED_VERSION, has_uv)
    write_wheel(machine.mirror.directory / "simple/dependency", "dependency", "1.0", {"a.py": ""})
    assert "does not match its locked SHA-256" in machine.install().error


@pytest.mark.parametrize(
    ("python_version", "has_uv"), [(PINNED_VERSION, False), (PINNED_VERSION, True), (None, False)]
)
def test_full_disk_is_reported(machine, python_version, has_uv):
    unshare = [find_executable("unshare"), "--map-root-user", "--mount"]
    if subprocess.run([*unshare, "true"]).returncode != 0:
        pytest.skip("a small tmpfs needs a mount namespace")
    machine.add_tools(python_version, has_uv)
    size = "8k" if has_uv else "1m"  # uv's environments are small
    script = f'{find_executable("mount")} -t tmpfs -o size={size} tmpfs "$0" && exec "$@"'
    prefix = [*unshare, "/bin/sh", "-c", script, machine.storage_directory]
    error = machine.install(command_prefix=prefix).error
    assert "The disk is full" in error
    assert str(machine.storage_directory) in error


def test_new_lock_replaces_earlier_environments(machine):
    machine.add_tools(PINNED_VERSION, has_uv=True)
    machine.install()
    legacy_environment = machine.storage_directory / "environments/0123456789ab"
    legacy_environment.mkdir()
    (legacy_environment / "ready").touch()

    machine.write_bundle("2.0")
    result = machine.install()
    assert result.run_server() == f"Python {PINNED_VERSION}, dependency 2.0"
    assert machine.list_environments() == [Path(result.executable).parents[1]]


def test_environment_is_rebuilt_after_its_python_is_uninstalled(machine, python_archive, tmp_path):
    machine.add_tools(None, has_uv=True)
    machine.add_executable("python3", extract_python(python_archive, tmp_path))
    assert machine.install().error is None
    shutil.rmtree(tmp_path / "python")
    (machine.bin_directory / "python3").unlink()
    assert_meaning_can_be_added(machine)
