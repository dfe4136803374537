"""Checks of a reply's form: its syntax, length, case and language, and how it opens and ends."""
