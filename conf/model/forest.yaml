# A random forest grown by LightGBM. For scikit-learn's, choose sklearn_forest.
name: forest
_target_: innsight.study.estimators.Forest
engine: lightgbm
n_estimators: 30
num_leaves: 63
min_child_samples: 10
subsample: 0.25
colsample_bynode: 0.3
max_bin: 31
bin_construct_sample_cnt: 10000 # rows drawn to place the bins; LightGBM's own number is 200000
cat_smooth: 40
search: # for training.trials
  num_leaves: [31, 511]
  min_child_samples: [3, 100]
  colsample_bynode: [0.1, 0.8]
