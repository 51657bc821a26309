"""The nightly forecast, and how many rooms to sell beyond capacity."""
