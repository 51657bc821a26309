"""Figures as PNG bytes. Each title states the finding."""
