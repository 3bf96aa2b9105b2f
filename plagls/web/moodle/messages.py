"""The JSON that the plugin sends and receives. Unknown fields are ignored."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

_MAX_UNIX_TIME = 2**32  # the year 2106

type UnixTime = Annotated[int, Meta(ge=0, le=_MAX_UNIX_TIME)]
# PostgreSQL cannot store NUL. Moodle's longest name has 1,333 characters.
type Name = Annotated[str, Meta(min_length=1, max_length=2000, pattern=r"^[^\x00]*$")]
type Key = Annotated[str, Meta(pattern=r"^[A-Za-z0-9-]{1,64}\Z")]
type AuthorKey = Annotated[str, Meta(pattern=r"^(user|group)-[0-9]{1,19}\Z")]


class Upload(Struct, kw_only=True):
    paths: list[Name]  # of the request's `file` parts, in order


class ReadingEntry(Struct):
    key: Key  # a hash of the content
    name: Name
    size: int  # in bytes
    is_public: bool  # every student of the course can open it


class AssignmentUpload(Upload):
    """Its files are the prompt."""

    name: Name
    course_key: Key
    course_name: Name
    course_start: UnixTime  # 0 if unset
    course_end: UnixTime  # 0 if unset
    readings: list[ReadingEntry]


class ReadingUpload(Upload):
    is_public: bool


class SubmissionUpload(Upload):
    name: Name
    is_anonymous: bool  # `name` is a participant number, valid only in this assignment
    submitted_at: UnixTime


class Score(Struct, omit_defaults=True):
    status: Literal["pending", "checked", "unreadable"]
    similarity: float | None = None
    detail: str = ""  # what was not checked, and why


class ApiClaims(Struct):
    iss: Name
    request: str  # the method, a space, and the path below the API's root


class LaunchClaims(Struct):
    iss: Name
    jti: Key
    iat: int
    exp: int
    sub: AuthorKey  # the user who follows the link
    name: Name
    assignment: Key
    # "class" opens every report of the assignment, and "author" only the redacted one of `author`.
    access: Literal["class", "author"]
    author: AuthorKey | None = None
