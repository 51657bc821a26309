name: mahalanobis
_target_: innsight.study.estimators.Mahalanobis
shrinkage: 0.05
max_rows: 1000000
search: # for training.trials
  shrinkage: [0.001, 0.9]
