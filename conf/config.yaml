defaults:
  - _self_
  - dedupe: drop
  - boundary: booking
  - split: chronological
  - model: lightgbm
  - costs: default
  - experiment: null

dataset: simulated # a file under dataset/, or the path of a description
seed: 0

features:
  derived: true # nights, guests, weekdays, price a head, value of the stay, block and party size
  calendar: auto # `auto` waits for two years of arrivals before using months and weeks; or `always`
  min_count: 30 # rarer categories are pooled
  fill: median # of an empty number, for the families that cannot take one; or `zero`

training:
  half_life: 180 # days after which an arrival counts half, in splits by time; null for none
  calibration: auto # or none, sigmoid, isotonic
  trials: 0 # of Optuna, on time-ordered folds
