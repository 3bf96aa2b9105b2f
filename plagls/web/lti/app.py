"""Joins the routes, jobs and hooks of this package into one extension."""

from plagls.web.lti import (
    administration,
    assignment_settings,
    downloads,
    launch,
    login,
    notices,
    registration,
    reports,
    roster,
    verification,
)
from plagls.web.routing import Extension

_PARTS = (
    administration.extension,
    assignment_settings.extension,
    downloads.extension,
    launch.extension,
    login.extension,
    notices.extension,
    registration.extension,
    reports.extension,
    roster.extension,
    verification.extension,
)

extension = Extension(
    [route for part in _PARTS for route in part.routes],
    [job for part in _PARTS for job in part.jobs],
    [hook for part in _PARTS for hook in part.results_hooks],
)
