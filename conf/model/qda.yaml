name: qda
solver: eigen
shrinkage: 0.3
max_rows: 1000000
