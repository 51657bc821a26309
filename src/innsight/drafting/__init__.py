"""A description drafted from an export's headers and values."""
