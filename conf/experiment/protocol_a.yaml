# @package _global_
# Protocol A: scikit-learn's forest on twenty columns of the Portugal table, tested on 2017.
# It counts days_in_waiting_list among the booking-time columns, so its runs are marked leaky.
defaults:
  - override /model: sklearn_forest

dataset: portugal
boundary:
  add: [days_in_waiting_list]
  drop: [arrival_date_year, arrival_date_day_of_month, agent, company]
split: {refit: true}
features: {derived: false, calendar: always, min_count: 1, fill: zero}
training: {half_life: null, calibration: none}
