name: knn
n_neighbors: 25
max_rows: 20000
