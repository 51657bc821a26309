"""The user's table: its description, reading, validation and simulators."""
