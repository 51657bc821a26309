name: naive_bayes
_target_: sklearn.naive_bayes.GaussianNB
var_smoothing: 1.0e-9
max_rows: 1000000
search: # for training.trials
  var_smoothing: [1.0e-9, 1.0]
