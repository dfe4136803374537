"""Talking to language models. Both halves use this, so no client loads before the first call."""
