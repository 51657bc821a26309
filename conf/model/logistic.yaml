name: logistic
_target_: sklearn.linear_model.LogisticRegression
C: 1.0
solver: newton-cholesky
tol: 0.001
max_iter: 100
max_rows: 1000000
search: # for training.trials
  C: [0.0001, 100.0]
