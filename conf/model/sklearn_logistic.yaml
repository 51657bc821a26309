# Logistic regression with scikit-learn's own solver and tolerance, as the published protocols use.
name: logistic
C: 1.0
solver: lbfgs
tol: 0.0001
max_iter: 1000
max_rows: 1000000
