"""The web app's record: a database, and the files that it refers to."""
