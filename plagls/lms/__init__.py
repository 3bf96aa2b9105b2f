"""LMS exports and REST APIs."""
