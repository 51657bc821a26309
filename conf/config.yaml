defaults:
  - _self_
  - dedupe: drop
  - boundary: booking
  - split: chronological
  - model: lightgbm
  - costs: resell
  - experiment: null
  # Hydra's own settings go unused, and loading them would double the time to compose a sweep.
  - override hydra/callbacks: null
  - override hydra/env: null
  - override hydra/help: null
  - override hydra/hydra_help: null
  - override hydra/hydra_logging: null
  - override hydra/job_logging: null
  - override hydra/launcher: null
  - override hydra/output: null
  - override hydra/sweeper: null

dataset: simulated # a file under dataset/, or the path of a description
seed: 0

features:
  derived: true # nights, guests, weekdays, price a head, value of the stay, sizes of blocks
  calendar: auto # `auto` waits for two years of arrivals before using months and weeks; or `always`
  min_count: 30 # rarer categories are pooled
  fill: median # of an empty number, for the families that cannot take one; or `zero`

training:
  half_life: 180 # days after which an arrival counts half, in splits by time; null for none
  calibration: auto # or none, sigmoid, isotonic
  trials: 0 # of Optuna, on time-ordered folds

ablation:
  without: [] # columns to take out of the honest model, one at a time
  resamples: 200 # of whole days, for each interval
  max_rows: 1000000 # of a larger table, a sample of whole blocks is studied

books:
  horizons: [1, 7, 14, 30, 60] # days before a night at which the backtest forecasts it
  refit_days: 60 # between refits of the on-the-books model
  min_rooms: 3 # booked ahead and arriving on half of a property's nights, or it gets no forecast

walk_cap: null # the highest chance of walking anyone that a night's limit may carry
