"""Two studies side by side, for the review of a change."""
