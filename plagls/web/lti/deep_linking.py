"""Answers a deep-linking launch with a document processor, or with a link to the tool."""

import secrets
from typing import Any

from starlette.responses import Response

from plagls.web.context import RequestContext
from plagls.web.lti.claims import (
    CLAIM_PREFIX,
    CUSTOM_PARAMETERS,
    DEEP_LINKING_PREFIX,
    NOTICE_SCOPE,
    SUBMISSION_NOTICE_TYPE,
    DeepLinkingLaunch,
    LtiError,
)
from plagls.web.lti.login import LAUNCH_PATH
from plagls.web.lti.models import Platform
from plagls.web.lti.notices import MAX_BATCH_NOTICES, NOTICE_PATH
from plagls.web.lti.platform_client import PlatformClient, check_origin
from plagls.web.lti.signing import sign_claims


def respond_to_deep_link(
    context: RequestContext, platform: Platform, launch: DeepLinkingLaunch
) -> Response:
    settings = launch.settings
    check_origin(platform, settings.deep_link_return_url)
    claims = {
        "iss": platform.client_id,
        "aud": platform.issuer,
        "nonce": secrets.token_urlsafe(),
        f"{CLAIM_PREFIX}message_type": "LtiDeepLinkingResponse",
        f"{CLAIM_PREFIX}version": launch.version,
        f"{CLAIM_PREFIX}deployment_id": launch.deployment_id,
        f"{DEEP_LINKING_PREFIX}content_items": [_create_item(context, platform, launch)],
    }
    if settings.data is not None:
        claims[f"{DEEP_LINKING_PREFIX}data"] = settings.data
    context.set_policy_directive("form-action", " ".join(platform.origins))
    return context.render_page(
        "lti/deep_link.html",
        return_url=settings.deep_link_return_url,
        token=sign_claims(context.archive, claims),
    )


def _create_item(
    context: RequestContext, platform: Platform, launch: DeepLinkingLaunch
) -> dict[str, Any]:
    url = context.state.config.base_url + LAUNCH_PATH
    if "ltiAssetProcessor" in launch.settings.accept_types:
        _subscribe_to_notices(context, platform, launch)
        return {
            "type": "ltiAssetProcessor",
            "title": "plagls",
            "text": "Compares each submission with the readings and with other students’ work.",
            "url": url,
            "report": {"url": url},
            "custom": CUSTOM_PARAMETERS,
        }
    if "ltiResourceLink" in launch.settings.accept_types:
        return {"type": "ltiResourceLink", "title": "Check your draft", "url": url}
    raise LtiError("plagls cannot be added here: the LMS accepts no link and no processor.")


def _subscribe_to_notices(
    context: RequestContext, platform: Platform, launch: DeepLinkingLaunch
) -> None:
    """It precedes the response, since a processor without a handler would receive nothing."""
    if not (service := launch.platformnotificationservice):
        raise LtiError(
            "The LMS does not offer plagls the Platform Notification Service, so no submission "
            "would arrive. Ask its administrator to enable that service."
        )
    handler = {
        "notice_type": SUBMISSION_NOTICE_TYPE,
        "handler": context.state.config.base_url + NOTICE_PATH,
        "max_batch_size": MAX_BATCH_NOTICES,
    }
    url = service.platform_notification_service_url
    client = PlatformClient(context.state, platform)
    client.call_service(NOTICE_SCOPE, "PUT", url, json=handler).check_status()
