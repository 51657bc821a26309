name: mahalanobis
shrinkage: 0.05
max_rows: 1000000
