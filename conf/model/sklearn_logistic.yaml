# Logistic regression with scikit-learn's own solver and tolerance, as the published protocols use.
name: logistic
_target_: sklearn.linear_model.LogisticRegression
C: 1.0
solver: lbfgs
tol: 0.0001
max_iter: 1000
max_rows: 1000000
search: # for training.trials
  C: [0.0001, 100.0]
