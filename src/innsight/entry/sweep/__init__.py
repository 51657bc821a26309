"""Sweeps: a grid of settings, run with shared work done once. Any task can use the engine."""
