name: linear
alpha: 0.001
max_rows: 1000000
