"""The fields that plagls reads from the responses of Moodle's web service."""

from msgspec import Struct


class MoodleErrorResponse(Struct):
    errorcode: str


class MoodleFile(Struct):
    type: str = "file"
    filename: str | None = None
    filepath: str | None = None
    fileurl: str | None = None
    filesize: int | None = None
    timemodified: int | None = None


class MoodleModule(Struct):
    id: int
    name: str
    modname: str
    description: str | None = None  # of a label, its whole text
    contents: list[MoodleFile] = []


class MoodleSection(Struct):
    modules: list[MoodleModule] = []


class MoodlePage(Struct):
    coursemodule: int
    name: str
    content: str | None = None


class MoodlePagesResponse(Struct):
    pages: list[MoodlePage]


class MoodleAssignment(Struct):
    id: int
    cmid: int  # the course module id, which the assignment's URL shows
    name: str
    intro: str | None = None
    introattachments: list[MoodleFile] = []
    activity: str | None = None  # "Activity instructions"
    activityattachments: list[MoodleFile] = []
    teamsubmission: int = 0
    blindmarking: int = 0
    revealidentities: int = 0


class MoodleCourse(Struct):
    fullname: str
    assignments: list[MoodleAssignment]


class MoodleCoursesResponse(Struct):
    courses: list[MoodleCourse]


class MoodleFileArea(Struct):
    files: list[MoodleFile] = []


class MoodleEditorField(Struct):
    text: str | None = None


class MoodlePlugin(Struct):
    type: str
    fileareas: list[MoodleFileArea] = []
    editorfields: list[MoodleEditorField] = []


class MoodleSubmission(Struct):
    id: int
    userid: int
    timemodified: int
    groupid: int = 0
    attemptnumber: int = 0
    status: str = ""
    plugins: list[MoodlePlugin] = []


class MoodleParticipant(Struct):
    id: int  # the user id
    fullname: str = ""
    groupid: int = 0
    groupname: str = ""


class MoodleUserMapping(Struct):
    id: int  # the participant number, which is specific to one assignment
    userid: int = 0


class MoodleAssignmentRecords(Struct):
    submissions: list[MoodleSubmission] = []
    mappings: list[MoodleUserMapping] = []


class MoodleAssignmentsResponse(Struct):
    assignments: list[MoodleAssignmentRecords]
