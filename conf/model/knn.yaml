name: knn
_target_: innsight.study.estimators.neighbours
n_neighbors: 25
max_rows: 20000
search: # for training.trials
  n_neighbors: [5, 200]
