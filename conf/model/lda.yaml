name: lda
_target_: sklearn.discriminant_analysis.LinearDiscriminantAnalysis
solver: lsqr
shrinkage: 0.001
max_rows: 1000000
search: # for training.trials
  shrinkage: [0.0001, 0.9]
