"""What leaks, duplicates, splits and single columns add to a score."""
