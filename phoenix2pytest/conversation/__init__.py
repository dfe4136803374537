"""Read a conversation from spans and messages: recorded ones and those of a live run."""
