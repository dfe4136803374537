"""Talking to language models. Both halves use this, so it is built on httpx alone."""
