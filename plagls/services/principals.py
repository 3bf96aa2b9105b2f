"""Who is acting, and what they may open."""

from dataclasses import dataclass

from plagls.archive.models import Document, Role
from plagls.services.source_access import Audience


@dataclass(frozen=True, slots=True)
class Principal:
    """The owner acts in every course. Anyone else acts in one course, or one assignment of it."""

    role: Role
    person_id: int | None = None
    course_id: int | None = None
    assignment_id: int | None = None

    def __post_init__(self) -> None:
        if self.role is not Role.OWNER and None in (self.person_id, self.course_id):
            raise ValueError(f"a principal with role={self.role} needs person_id and course_id")

    def is_member(self, course_id: int, assignment_id: int | None = None) -> bool:
        """With no `assignment_id`, return whether the whole course is in scope."""
        return self.role is Role.OWNER or (
            self.course_id == course_id and self.assignment_id in (None, assignment_id)
        )

    def is_teacher(self, course_id: int, assignment_id: int | None = None) -> bool:
        return self.role is not Role.STUDENT and self.is_member(course_id, assignment_id)

    def get_audience(self, document: Document) -> Audience:
        """Return this principal's clearance for `document`, as a source of a finding."""
        assignment_id = document.assignment_id or self.assignment_id  # a reading has none
        is_teacher = self.is_teacher(document.course_id, assignment_id)
        return Audience.OWNER if is_teacher else Audience.REMOTE


OWNER = Principal(Role.OWNER)
