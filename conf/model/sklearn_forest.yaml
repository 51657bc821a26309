# scikit-learn's random forest, on one-hot categories.
name: forest
_target_: sklearn.ensemble.RandomForestClassifier
n_estimators: 100
min_samples_leaf: 5
n_jobs: -1
max_rows: 1000000
search: # for training.trials
  min_samples_leaf: [2, 100]
