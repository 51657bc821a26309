# @package _global_
# Protocol B: logistic regression to resell rooms, on 18 numbers and 8 categories of the Portugal
# table. It keeps copies and late columns and shuffles the rows, so it is leaky.
defaults:
  - override /dedupe: keep
  - override /boundary: check_in
  - override /split: stratified
  - override /model: sklearn_logistic

dataset: portugal
seed: 368
boundary:
  add: [domestic]
  drop: [assigned_room_type, agent, company, country]
split: {test_share: 0.2, validation_share: 0.25}
features: {derived: false, calendar: always, min_count: 1, fill: median}
training: {half_life: null, calibration: none}
costs: {action: resell, walk: 300, empty: 100}
