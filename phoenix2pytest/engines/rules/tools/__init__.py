"""Tool calls that a note asks for or rules out, and calls that break a tool's declaration."""
