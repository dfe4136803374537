"""Decide which failures are known, new, repeats or changed. Nothing here touches a file."""
