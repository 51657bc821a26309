name: naive_bayes
var_smoothing: 1.0e-9
max_rows: 1000000
