name: logistic
C: 1.0
solver: newton-cholesky
tol: 0.001
max_iter: 100
max_rows: 1000000
