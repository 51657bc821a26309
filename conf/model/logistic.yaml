name: logistic
C: 1.0
solver: newton-cholesky
max_iter: 100
max_rows: 1000000
