"""What `ask_app` can talk to."""
