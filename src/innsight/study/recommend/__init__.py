"""Recommending hotel clusters from a log of searches, clicks and bookings."""
