# Small trees, because cancelling drifts: deeper ones fit the past better and the future worse.
name: lightgbm
_target_: innsight.study.estimators.Boosting
n_estimators: 100
learning_rate: 0.12 # from 20,000 rows up; below, it shrinks with the cube root of the rows
num_leaves: 15
max_depth: -1
min_child_samples: 40
colsample_bytree: 0.5
reg_lambda: 10
max_bin: 31
bin_construct_sample_cnt: 10000 # rows drawn to place the bins; LightGBM's own number is 200000
cat_smooth: 40
cat_l2: 40
max_cat_to_onehot: 16
search: # for training.trials
  n_estimators: [50, 600]
  learning_rate: [0.02, 0.2]
  num_leaves: [4, 127]
  min_child_samples: [10, 300]
  colsample_bytree: [0.2, 1.0]
  reg_lambda: [0.1, 100.0]
