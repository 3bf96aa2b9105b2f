"""A local editor's workspace folders, whose settings are reloaded without a restart."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from plagls.config import DEFAULT_REFERENCE_DIRECTORY, SETTINGS_FILE_NAME, Settings
from plagls.core.errors import PlaglsError
from plagls.corpus.watcher import DirectoryWatcher
from plagls.engine.ignore_file import IGNORE_FILE_NAME, load_suppressions
from plagls.engine.suppressions import Suppressions
from plagls.lsp.configuration import resolve_folder_settings
from plagls.lsp.session import ClientSession
from plagls.lsp.types import MessageType
from plagls.lsp.uris import get_file_path, normalize_uri
from plagls.lsp.workspace_folder import FolderContext
from plagls.services.error_reporting import format_error
from plagls.services.index_service import IndexService
from plagls.services.scheduler import WorkKind


class Workspace:
    def __init__(self, session: ClientSession, cli_overrides: Mapping[str, Any]) -> None:
        self.pushed_section: object = None  # from a client without `workspace/configuration`
        self._session = session
        self._cli_overrides = cli_overrides
        self._folder_uris: dict[str, str] = {}  # by normalized URI
        self._nearby_directories: set[Path] = set()  # whose `references` the user accepted
        self._services: dict[Settings, IndexService] = {}
        self._watched_paths: list[Path] = []
        self._watcher: DirectoryWatcher | None = None
        self._is_dirty = False
        self._is_reloading = False

    def change_folders(self, added_uris: list[str], removed_uris: list[str]) -> None:
        for uri in removed_uris:
            self._folder_uris.pop(normalize_uri(uri), None)
        self._folder_uris |= {normalize_uri(uri): uri for uri in added_uris if get_file_path(uri)}

    def add_nearby_directory(self, directory: Path) -> None:
        """Treat `directory` as a workspace folder whose references default to its own."""
        self._nearby_directories.add(directory.resolve())
        self.request_reload()

    def request_reload(self) -> None:
        self._is_dirty = True
        if not self._is_reloading:
            self._is_reloading = True
            self._session.scheduler.start_task(self._run_reload_loop())

    async def _run_reload_loop(self) -> None:
        while self._is_dirty:
            self._is_dirty = False
            try:
                await self._reload_settings()
            except Exception as error:
                message = f"The settings could not be applied. {format_error(error)}"
                self._session.show_message(MessageType.ERROR, message)
                self._session.configuration_loaded.set()
        self._is_reloading = False

    async def _reload_settings(self) -> None:
        uris: dict[Path | None, str | None] = {
            path.resolve(): uri
            for uri in self._folder_uris.values()
            if (path := get_file_path(uri))
        }
        uris = uris or {None: None}
        uris |= {path: path.as_uri() for path in sorted(self._nearby_directories.difference(uris))}
        sections = await self._fetch_sections(list(uris.values()))
        folders: dict[Path | None, FolderContext] = {}
        for directory, section in zip(uris, sections, strict=True):
            settings, errors = resolve_folder_settings(directory, self._cli_overrides, section)
            if directory and directory in self._nearby_directories and not settings.references:
                settings = _use_own_references(settings, directory)
            service = await self._get_service(settings)
            folders[directory] = self._update_folder(directory, service, errors)
        settings_in_use = {folder.index_service.manager.settings for folder in folders.values()}
        for settings in self._services.keys() - settings_in_use:
            self._services.pop(settings).close()
        self._session.set_workspace_folders(folders)
        roots = sorted(
            {
                root
                for directory, folder in folders.items()
                if directory
                for root in (directory, Path(folder.index_service.manager.settings.root))
            }
        )
        paths = [root / name for root in roots for name in (SETTINGS_FILE_NAME, IGNORE_FILE_NAME)]
        await self._watch_files(paths)

    async def _fetch_sections(self, uris: list[str | None]) -> list[object]:
        """Return the editor's `plagls` section for each of `uris`. None is the window's scope."""
        section_count = len(uris)
        if self._session.get_client_capability("workspace.configuration"):
            scopes = [{"scopeUri": uri} if uri else {} for uri in uris]
            params = {"items": [{"section": "plagls", **scope} for scope in scopes]}
            sections = await self._session.endpoint.send_request("workspace/configuration", params)
            if isinstance(sections, list) and len(sections) == section_count:
                return [section or self.pushed_section for section in sections]
        return [self.pushed_section] * section_count

    async def _get_service(self, settings: Settings) -> IndexService:
        if settings not in self._services:
            self._services[settings] = await IndexService.open(settings, self._session.scheduler)
        return self._services[settings]

    def _update_folder(
        self, directory: Path | None, service: IndexService, errors: list[str]
    ) -> FolderContext:
        """Reuse the folder if `service` is unchanged, so that its documents keep their caches."""
        root = Path(service.manager.settings.root)
        folder = self._session.folders.get(directory)
        suppressions = Suppressions(root) if directory else self._session.client_suppressions
        if directory:
            try:
                suppressions = load_suppressions(root)
            except PlaglsError as error:
                errors = [*errors, str(error)]
        if not folder or folder.index_service is not service:
            folder = FolderContext(service, suppressions)
        folder.suppressions = suppressions
        folder.settings_errors = tuple(errors)
        return folder

    async def _watch_files(self, paths: list[Path]) -> None:
        if paths == self._watched_paths:
            return
        if self._watcher:
            self._watcher.stop()
        loop = asyncio.get_running_loop()

        def handle_change() -> None:
            loop.call_soon_threadsafe(self.request_reload)

        self._watched_paths = paths
        self._watcher = DirectoryWatcher(paths, handle_change)
        with suppress(OSError):
            await self._session.scheduler.run_in_pool(WorkKind.FILE_IO, self._watcher.start)


def _use_own_references(settings: Settings, directory: Path) -> Settings:
    """`settings.root` is an ancestor of `directory` if that has the nearest plagls.toml."""
    if Path(settings.root) == directory and settings.references is None:
        return settings
    return replace(settings, references=(str(directory / DEFAULT_REFERENCE_DIRECTORY),))
