"""From the spans of a trace to the conversation that a test replays."""
