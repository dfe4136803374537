"""Answer the application's tool calls from the case, and see each step that it takes."""
