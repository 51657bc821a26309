# Study every row.
name: keep
