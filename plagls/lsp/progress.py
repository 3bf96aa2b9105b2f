"""LSP work-done progress, for indexing that is slow enough to need it."""

import asyncio
from uuid import uuid4

from plagls.lsp.jsonrpc import JsonRpcEndpoint
from plagls.services.index_service import IndexService
from plagls.services.scheduler import Scheduler

_PROGRESS_DELAY_SECONDS = 1.0  # shorter updates show no progress


class WorkDoneProgressReporter:
    def __init__(self, endpoint: JsonRpcEndpoint, scheduler: Scheduler) -> None:
        self._endpoint = endpoint
        self._scheduler = scheduler
        self._change_events: dict[IndexService, asyncio.Event] = {}

    def update_progress(self, service: IndexService) -> None:
        """Call this whenever the state of `service` changes."""
        if service in self._change_events:
            self._change_events[service].set()
        elif service.is_indexing:
            self._change_events[service] = asyncio.Event()
            self._scheduler.start_task(self._report_until_idle(service))

    async def _report_until_idle(self, service: IndexService) -> None:
        token = str(uuid4())
        changed = self._change_events[service]

        def send_progress(kind: str, **fields: object) -> None:
            params = {"token": token, "value": {"kind": kind, **fields}}
            self._endpoint.send_notification("$/progress", params)

        try:
            await asyncio.sleep(_PROGRESS_DELAY_SECONDS)
            if not service.is_indexing:
                return
            await self._endpoint.send_request("window/workDoneProgress/create", {"token": token})
            title = "plagls: indexing references"
            send_progress("begin", title=title, percentage=service.progress_percent)
            while service.is_indexing:
                send_progress("report", percentage=service.progress_percent)
                changed.clear()
                await changed.wait()
            send_progress("end")
        finally:
            del self._change_events[service]
