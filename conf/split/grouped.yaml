# Shuffle, keeping twins and each guest's bookings on one side.
name: grouped
test_share: 0.3
validation_share: 0.2
refit: false
