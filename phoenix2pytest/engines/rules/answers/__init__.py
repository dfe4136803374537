"""The right answer, as a note or a reference reply gives it."""
