"""A log of hotel searches: its description, its reading and its simulator."""
