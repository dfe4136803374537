"""Demands on the form of a reply: stated by the note, or by a prompt and then broken."""
