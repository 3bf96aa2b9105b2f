from engine.conftest import course  # noqa: F401
