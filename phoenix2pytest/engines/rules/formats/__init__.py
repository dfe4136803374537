"""Demands on the form of a reply: stated by the note, or by a prompt and then broken."""

from phoenix2pytest.engines.rules.formats.rules import blamed_demand, broken_demands, stated_format

__all__ = ["blamed_demand", "broken_demands", "stated_format"]
