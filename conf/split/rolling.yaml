# Cut the test period into windows, and refit before each.
name: rolling
cutoff: null # the description's test_from, else the day that leaves test_share
test_share: 0.25
validation_share: 0.2
refit: true
folds: 4
