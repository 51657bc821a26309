"""A table in statistics and figures."""
