"""Fixtures that run VS Code (code-server, with the packed extension) in one shared browser."""

import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from editors.mirrors import archive_running_python
from editors.processes import (
    REPOSITORY_ROOT,
    TIMEOUT_SECONDS,
    find_executable,
    find_free_port,
    run_server_process,
)
from editors.workbench import VsCodeInstance

VSIX_PATH = REPOSITORY_ROOT / "clients/vscode/plagls.vsix"
BROWSER_FLAGS = [
    "--disable-background-networking",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
SERVER_FLAGS = ["--disable-telemetry", "--disable-update-check", "--disable-proxy", "--auth=none"]


def build_path_without_plagls(home_directory):
    """Return PATH with uv and without plagls. code-server's directory is first, for its Node."""
    (home_directory / "bin").mkdir()
    (home_directory / "bin/uv").symlink_to(find_executable("uv"))
    directories = [
        Path(find_executable("code-server")).parent,
        home_directory / "bin",
        *map(Path, os.get_exec_path()),
    ]
    return os.pathsep.join(
        str(directory) for directory in directories if not (directory / "plagls").exists()
    )


@contextmanager
def run_code_server(home_directory, environment_overrides):
    assert VSIX_PATH.exists(), f"{VSIX_PATH} is missing; run `npm run package` in clients/vscode"
    port = find_free_port()
    command = [
        find_executable("code-server"),
        *("--config", home_directory / "config.yaml"),
        *("--user-data-dir", home_directory / "data"),
        *("--extensions-dir", home_directory / "extensions"),
    ]
    environment = os.environ | {
        "HF_HUB_OFFLINE": "1",  # no test downloads a model
        "HF_HOME": str(home_directory / "huggingface"),  # or finds one that is cached
        "PLAGLS_CACHE_DIR": str(home_directory / "cache"),
        "XDG_DATA_HOME": str(home_directory / "share"),
        "EXTENSIONS_GALLERY": "{}",
        "VSCODE_CLI": "1",  # inherit this environment instead of a login shell's
    }
    environment |= environment_overrides
    subprocess.run([*command, "--install-extension", VSIX_PATH], env=environment, check=True)
    with run_server_process(
        [*command, *SERVER_FLAGS, f"--bind-addr=127.0.0.1:{port}"], port, env=environment
    ):
        yield f"http://127.0.0.1:{port}"


@pytest.fixture(scope="package")
def start_vscode(tmp_path_factory):
    """Return a context manager that runs a fresh VS Code with extra environment variables."""
    expect.set_options(timeout=TIMEOUT_SECONDS * 1000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=find_executable("chromium"), args=BROWSER_FLAGS
        )

        @contextmanager
        def run_vscode(environment_overrides):
            home_directory = tmp_path_factory.mktemp("vscode")
            with (
                run_code_server(home_directory, environment_overrides) as url,
                browser.new_context(viewport={"width": 1280, "height": 800}) as context,
            ):
                context.set_default_timeout(TIMEOUT_SECONDS * 1000)
                yield VsCodeInstance(home_directory, url, context)

        yield run_vscode
        browser.close()


@pytest.fixture(scope="package")
def vscode(start_vscode, tmp_path_factory):
    path = build_path_without_plagls(tmp_path_factory.mktemp("path"))
    with start_vscode({"PATH": path}) as instance:
        yield instance


@pytest.fixture(scope="session")
def python_archive(tmp_path_factory):
    return archive_running_python(tmp_path_factory.mktemp("python") / "python.tar.gz")


@pytest.fixture(scope="session")
def copy_course(tmp_path_factory):
    """Return a function that copies the sample course to a path that needs URI escaping."""
    return lambda: shutil.copytree(
        REPOSITORY_ROOT / "fixtures/course", tmp_path_factory.mktemp("student") / "café [1]"
    )


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    """Attach the path of a screenshot to each failure."""
    try:
        return (yield)
    except Exception as error:
        if instance := item.funcargs.get("vscode"):
            for page in instance.context.pages[-1:]:
                screenshot_path = instance.home_directory / f"{item.originalname}.png"
                page.screenshot(path=screenshot_path)
                error.add_note(f"Screenshot: {screenshot_path}")
        raise
