"""Hotel recommendations from a search log."""
