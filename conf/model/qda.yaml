name: qda
_target_: sklearn.discriminant_analysis.QuadraticDiscriminantAnalysis
solver: eigen
shrinkage: 0.3
max_rows: 1000000
search: # for training.trials
  shrinkage: [0.001, 0.9]
