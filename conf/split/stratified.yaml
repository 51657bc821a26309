# Shuffle the rows, with the same cancel rate on each side.
name: stratified
test_share: 0.3
validation_share: 0.2
refit: false
