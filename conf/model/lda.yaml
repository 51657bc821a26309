name: lda
solver: lsqr
shrinkage: 0.001
max_rows: 1000000
