"""The web app: a thin adapter over the services."""
