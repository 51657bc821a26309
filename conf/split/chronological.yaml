# Fit on arrivals before a day, and test on later ones.
name: chronological
cutoff: null # the description's test_from, else the day that leaves test_share
test_share: 0.25
validation_share: 0.2
refit: true
