# The recommender's settings. docs/recommendations.md explains them.
dataset: expedia # a description under recommend/, or the path of one
data: null # path of the log; null simulates one
destinations: null # path of the destinations' features, full or already reduced
cutoff: null # first day of the bookings to predict; null leaves `test_share` of the events after it
test_share: 0.2
model: hybrid # or popular, destination, counts, als, als_destinations, logistic, forest
boundary: in_view # `search` withholds the hotel's place; `distance` admits the leak
seed: 0

simulate: {rows: 40000, seed: 0}

preparing:
  click: 0.1 # what a click adds to relevance; a booking adds 1
  components: 5 # that the destinations' features are reduced to

smoothing: # bookings' worth of weight that the wider estimate has
  place: 10
  destination: 5

als: {factors: 32, iterations: 8, regularization: 50, confidence: 20}
logistic: {passes: 4, rate: 0.1, rows: 1000000, oversample: false}
forest: {trees: 70, depth: 10, rows: 300000, oversample: false}

ranker: # of the hybrid
  candidates: 30 # clusters ranked for each search
  bookings: 60000 # the most that it learns from, the latest first
  windows: 6 # periods of those bookings, each described by the events before it
  trees: 160
  leaves: 12
  rate: 0.1
