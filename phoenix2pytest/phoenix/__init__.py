"""Talking to a Phoenix server. The generator and the runtime share this package."""
