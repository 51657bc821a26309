# The recommender's day-to-day choices, over those of conf/recommend.yaml.
data: null # path of the log; null simulates one
destinations: null # path of the destinations' features
cutoff: null # first day of the bookings to predict, such as 2014-10-01
model: hybrid
boundary: in_view
seed: 0
set: {} # any deeper setting, such as {ranker: {trees: 300}}
