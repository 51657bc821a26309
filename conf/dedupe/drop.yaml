# Study one of each set of exact copies. Money and room totals still count them all.
name: drop
