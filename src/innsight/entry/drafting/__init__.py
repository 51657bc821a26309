"""Drafting the description of a table that nobody has described yet."""
