import itertools

import pytest
from cryptography.hazmat.primitives.asymmetric import rsa
from lti.canvas import Canvas, get_private_key
from lti.flows import attach_processor, post_form, register_dynamically
from web.conftest import each_database_site, postgresql_server, site  # noqa: F401

from plagls.web.lti import signing

_TOOL_KEY_INDEXES = range(10, 13)


@pytest.fixture(autouse=True)
def reuse_tool_keys(monkeypatch):
    """Generating two RSA keys for each test would take most of its time."""
    indexes = itertools.cycle(_TOOL_KEY_INDEXES)

    class CachedRsa:
        RSAPrivateKey = rsa.RSAPrivateKey

        @staticmethod
        def generate_private_key(*_):
            return get_private_key(next(indexes))

    monkeypatch.setattr(signing, "rsa", CachedRsa)


@pytest.fixture
def browser(site):  # noqa: F811
    """A client without credentials."""
    return site.create_client()


@pytest.fixture
def unregistered_canvas():
    with Canvas() as canvas:
        yield canvas


@pytest.fixture
def canvas(site, browser, unregistered_canvas):  # noqa: F811
    """It is approved, and has the processor. `page_url` is the owner's page about it."""
    canvas = unregistered_canvas
    canvas.page_url = register_dynamically(site.owner, canvas)
    post_form(site.owner, f"{canvas.page_url}/approve")
    attach_processor(browser, canvas)
    return canvas
