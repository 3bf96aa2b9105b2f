"""Registers the comparison job."""

from functools import partial

from plagls.archive.models import Assignment, Job
from plagls.core.parallel import call_in_subprocess
from plagls.services.assignment_comparison import compare_assignment
from plagls.services.coursework import COMPARE_JOB
from plagls.web.context import AppState
from plagls.web.routing import Extension

extension = Extension()


@extension.add_job(COMPARE_JOB, queue="compare", max_failures=3)
def run_comparison(state: AppState, job: Job) -> None:
    assignment_id = int(job.key)
    run_job = partial(compare_assignment, state.archive, state.config.settings, assignment_id)
    if state.use_subprocess:
        call_in_subprocess(run_job, None)
    else:
        run_job()
    with state.archive.begin_write() as session:
        if session.get(Assignment, assignment_id):
            state.run_results_hooks(session, assignment_id)
