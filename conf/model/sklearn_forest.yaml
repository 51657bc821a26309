# scikit-learn's random forest, on one-hot categories.
name: forest
n_estimators: 100
min_samples_leaf: 5
n_jobs: -1
max_rows: 1000000
