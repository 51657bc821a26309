"""Saved predictions and forecasts against what happened."""
