"""Failures from JSON, JSON Lines and CSV files."""
