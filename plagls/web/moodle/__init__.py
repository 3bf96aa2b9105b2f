"""The server side of the Moodle plugin in clients/moodle. docs/moodle.md describes the API."""
