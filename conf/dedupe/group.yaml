# Study every row, and keep booking-time twins on one side of any split.
name: group
