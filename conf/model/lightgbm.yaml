# Small trees, because cancelling drifts: deeper ones fit the past better and the future worse.
name: lightgbm
n_estimators: 150
learning_rate: 0.08
num_leaves: 15
max_depth: -1
min_child_samples: 40
colsample_bytree: 0.4
reg_lambda: 10
max_bin: 63
cat_smooth: 40
cat_l2: 40
