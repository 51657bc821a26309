# Shuffle the rows.
name: random
test_share: 0.3
validation_share: 0.2
refit: false
