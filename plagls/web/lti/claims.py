"""The claims of the messages that a platform signs. Unknown claims are ignored."""

from datetime import datetime
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

from plagls.archive.models import Role
from plagls.core.errors import PlaglsError

CLAIM_PREFIX = "https://purl.imsglobal.org/spec/lti/claim/"
DEEP_LINKING_PREFIX = "https://purl.imsglobal.org/spec/lti-dl/claim/"
SUBMISSION_NOTICE_TYPE = "LtiAssetProcessorSubmissionNotice"

ROSTER_SCOPE = "https://purl.imsglobal.org/spec/lti-nrps/scope/contextmembership.readonly"
NOTICE_SCOPE = "https://purl.imsglobal.org/spec/lti/scope/noticehandlers"
ASSET_SCOPE = "https://purl.imsglobal.org/spec/lti/scope/asset.readonly"
REPORT_SCOPE = "https://purl.imsglobal.org/spec/lti/scope/report"

# A platform replaces the variables that it knows, and returns the others unchanged.
CUSTOM_PARAMETERS = {
    "is_anonymous": "$com.instructure.Assignment.anonymous_grading",
    "is_section_limited": "$Canvas.course.sectionRestricted",
    "group_id": "$com.instructure.Group.id",
    "prompt": "$com.instructure.Assignment.description",
    "term_end": "$Canvas.term.endAt",
    "course_end": "$CourseSection.timeFrame.end",
}

# Institution and system roles are absent: they say nothing about the course of the launch.
_MEMBERSHIP = "http://purl.imsglobal.org/vocab/lis/v2/membership"
_ROLES_BY_NAME = {"Instructor": Role.TEACHER, "Learner": Role.STUDENT}

type Identifier = Annotated[str, Meta(min_length=1, max_length=255)]
type Url = Annotated[str, Meta(min_length=1, max_length=4096)]


class LtiError(PlaglsError):
    """A platform's message or response was refused, or a request to it failed."""


class Resource(Struct):
    id: Identifier
    title: str | None = None


class Context(Resource):
    label: str | None = None


class RosterService(Struct):
    context_memberships_url: Url


class NoticeService(Struct):
    platform_notification_service_url: Url


class DeepLinkingSettings(Struct):
    deep_link_return_url: Url
    accept_types: list[str]
    data: Any = None  # opaque; the response must repeat it


class Asset(Struct):
    asset_id: Identifier
    url: Url
    sha256_checksum: str | None = None
    size: int | None = None
    timestamp: datetime | None = None
    content_type: str | None = None
    filename: str | None = None  # a typed answer has none


class AssetService(Struct):
    assets: list[Asset]


class ReportService(Struct):
    report_url: Url


class Submitter(Struct):
    user_id: Identifier


class NoticeHeader(Struct):
    id: Identifier
    type: str
    timestamp: datetime


def _format_claim_name(name: str) -> str:
    return name if name in ("sub", "name", "nonce") else CLAIM_PREFIX + name


class Message(Struct, kw_only=True, rename=_format_claim_name):
    version: Literal["1.3.0"]
    deployment_id: Identifier
    custom: dict[str, Any] | list[Any] | None = None  # PHP encodes an empty map as a list

    def get_parameter(self, name: str) -> str:
        """Return one of CUSTOM_PARAMETERS, or "" if the platform has no value for it."""
        value = self.custom.get(name) if isinstance(self.custom, dict) else None
        return "" if value in (None, CUSTOM_PARAMETERS[name]) else str(value)

    def is_parameter_true(self, name: str) -> bool:
        return self.get_parameter(name).lower() == "true"


class CourseMessage(Message, kw_only=True):
    context: Context
    roster_service: RosterService | None = field(
        default=None, name="https://purl.imsglobal.org/spec/lti-nrps/claim/namesroleservice"
    )


class Notice(Message, kw_only=True):
    notice: NoticeHeader


class SubmissionMessage(CourseMessage, kw_only=True):
    notice: NoticeHeader
    activity: Resource
    submission: Resource
    for_user: Submitter
    assetservice: AssetService
    assetreport: ReportService


class Launch(CourseMessage, kw_only=True, tag_field=f"{CLAIM_PREFIX}message_type"):
    sub: Identifier
    nonce: str
    roles: list[str]
    name: str | None = None

    def find_role(self) -> Role | None:
        """Return the highest role in the course. A sub-role counts as its principal role."""
        names = {
            role.removeprefix(f"{_MEMBERSHIP}#").removeprefix(f"{_MEMBERSHIP}/").partition("#")[0]
            for role in self.roles
        }
        return next((role for name, role in _ROLES_BY_NAME.items() if name in names), None)


class ResourceLinkLaunch(Launch, kw_only=True, tag="LtiResourceLinkRequest"):
    resource_link: Resource


class DeepLinkingLaunch(Launch, kw_only=True, tag="LtiDeepLinkingRequest"):
    settings: DeepLinkingSettings = field(name=f"{DEEP_LINKING_PREFIX}deep_linking_settings")
    platformnotificationservice: NoticeService | None = None


class SettingsLaunch(Launch, kw_only=True, tag="LtiAssetProcessorSettingsRequest"):
    activity: Resource


class ReportLaunch(Launch, kw_only=True, tag="LtiReportReviewRequest"):
    """It omits `for_user`, in which Canvas names the viewer and not the submitter."""

    activity: Resource
    asset: Resource


type AnyLaunch = ResourceLinkLaunch | DeepLinkingLaunch | SettingsLaunch | ReportLaunch
