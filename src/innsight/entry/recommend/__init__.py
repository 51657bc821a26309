"""The recommender as a command and as DVC stages."""
