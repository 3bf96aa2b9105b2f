"""Error messages and logs that contain no document text, and no server paths for remote clients."""

import asyncio
import logging
import threading
from typing import Any

from plagls.core.errors import describe_error
from plagls.detection.detector import DetectorFailure

logger = logging.getLogger("plagls")

REDACTED_ERROR_MESSAGE = "The course daemon could not do that. Its log tells your teacher why."


def format_error(error: BaseException, is_remote: bool = False) -> str:
    """Return a message for the client.

    Any cause may name the server's files, so if `is_remote` it goes to the log instead.
    """
    message = describe_error(error)
    if not is_remote:
        return message
    logger.error("%s", message)
    return REDACTED_ERROR_MESSAGE


class FailureReporter:
    """Turns the failures of one course's detectors into notices. Thread-safe."""

    def __init__(self, is_remote: bool) -> None:
        self._is_remote = is_remote
        self._logged_failures: set[DetectorFailure] = set()
        self._lock = threading.Lock()

    def describe_failure(self, failure: DetectorFailure) -> str:
        """Return a notice. For remote clients, the reason goes to the log instead.

        It is logged once, because a failure recurs on each edit by each client.
        """
        if not self._is_remote:
            return failure.format_notice()
        with self._lock:
            if failure not in self._logged_failures:
                self._logged_failures.add(failure)
                logger.error("%s", failure.format_notice())
        return failure._replace(reason=REDACTED_ERROR_MESSAGE).format_notice()


def configure_logging() -> None:
    """Log to stderr, and replace asyncio's exception handler, which logs callbacks' arguments."""

    def log_exception(_loop: object, context: dict[str, Any]) -> None:
        if error := context.get("exception"):
            logger.error("%s", describe_error(error))

    logging.basicConfig(format="plagls: %(message)s")
    logger.setLevel(logging.INFO)
    asyncio.get_running_loop().set_exception_handler(log_exception)
