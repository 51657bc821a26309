# Fit on what had arrived by a day, and test on bookings made from that day on.
name: as_of
cutoff: null # the description's test_from, else the day that leaves test_share
test_share: 0.25
validation_share: 0.3
refit: true
