# @package _global_
# Protocol C: a distance discriminant on eight columns of the Reservations table, with copies and
# shuffled rows. The published one saw 0.1% of the rows; add model.max_rows=36 to see one such fit.
defaults:
  - override /dedupe: keep
  - override /split: random
  - override /model: mahalanobis

dataset: reservations
boundary:
  timings: []
  add: [no_of_adults, no_of_children, no_of_weekend_nights, no_of_week_nights, room_type_reserved,
        arrival_month, arrival_date, avg_price_per_room]
features: {derived: false, calendar: always, min_count: 1}
training: {calibration: none}
