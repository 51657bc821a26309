name: linear
_target_: innsight.study.estimators.LinearProbability
alpha: 0.001
max_rows: 1000000
search: # for training.trials
  alpha: [0.001, 10000.0]
