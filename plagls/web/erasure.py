"""The owner's pages that erase a student or a term, and the jobs of erasure and retention."""

from collections import defaultdict

from sqlalchemy import select
from starlette.exceptions import HTTPException
from starlette.responses import Response

from plagls.archive.columns import parse_row_id
from plagls.archive.models import Assignment, Course, Job, Person, Submission
from plagls.core.personal_names import normalize_name
from plagls.services import archive_erasure
from plagls.web.context import AppState, RequestContext
from plagls.web.routing import Access, Extension

extension = Extension()

_MAX_LISTED_PEOPLE = 100
_MAX_JOB_FAILURES = 1000  # an erasure must finish, even if the disk is unavailable for days


@extension.add_route("GET", "/erasure", Access.OWNER)
def show_erasure(context: RequestContext) -> Response:
    query = context.request.query_params.get("name", "").strip()
    words = list(filter(None, map(normalize_name, query.split())))
    with context.archive.begin_read() as session:
        people = [
            person
            for person in (session.scalars(select(Person).order_by(Person.name)) if words else ())
            if query in (person.subject, person.tag)
            or all(word in normalize_name(person.name) for word in words)
        ]
        listed_people = people[:_MAX_LISTED_PEOPLE]
        assignments = defaultdict(list)
        for person_id, *names in session.execute(
            select(Submission.person_id, Course.name, Course.term, Assignment.name)
            .join(Assignment, Submission.assignment_id == Assignment.id)
            .join(Course)
            .where(Submission.person_id.in_([person.id for person in listed_people]))
            .distinct()
        ):
            assignments[person_id].append(", ".join(filter(None, names)))
        return context.render_page(
            "erasure.html",
            query=query,
            people=listed_people,
            unlisted_count=len(people) - len(listed_people),
            assignments=assignments,
            courses=session.scalars(select(Course).order_by(Course.term_end, Course.name)).all(),
            is_done="done" in context.request.query_params,
        )


@extension.add_route("POST", "/erasure/students", Access.OWNER)
def erase_students(context: RequestContext) -> Response:
    context.get_field("confirmation")
    values = [str(value) for value in context.form.getlist("person")]
    person_ids = list(filter(None, map(parse_row_id, values)))
    with context.archive.begin_write() as session:
        people = session.scalars(select(Person).where(Person.id.in_(person_ids))).all()
        if not people:
            raise HTTPException(400, "No student is selected. Go back and select one.")
        archive_erasure.erase_people(session, context.principal, people)
    return context.redirect_to("show_erasure", query={"done": 1})


@extension.add_route("POST", "/erasure/term", Access.OWNER)
def erase_term(context: RequestContext) -> Response:
    context.get_field("confirmation")
    course_id = parse_row_id(context.get_field("course"))
    with context.archive.begin_write() as session:
        if not course_id or session.get(Course, course_id) is None:
            raise HTTPException(400, "That course does not exist. Go back and select one.")
        archive_erasure.erase_course(session, context.principal, course_id)
    return context.redirect_to("show_erasure", query={"done": 1})


# The queue is that of comparisons, which write the indexes.
@extension.add_job(archive_erasure.PURGE_JOB, queue="compare", max_failures=_MAX_JOB_FAILURES)
def run_purge(state: AppState, job: Job) -> None:
    archive_erasure.purge_files(state.archive, job.payload)


@extension.add_job(archive_erasure.RETENTION_JOB, queue="compare", max_failures=_MAX_JOB_FAILURES)
def run_retention(state: AppState, job: Job) -> None:
    with state.archive.begin_write() as session:
        archive_erasure.apply_retention(session)
