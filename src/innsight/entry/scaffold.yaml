# The day-to-day choices. Each name picks a file under conf/; docs/configuration.md lists them.
dataset: simulated
data: null # path of the table, where it is not in its usual place
dedupe: drop
boundary: booking
split: chronological
model: lightgbm
seed: 0
costs:
  action: resell
  walk: 300 # a guest sent elsewhere
  empty: 100 # a room left empty
  call: 1 # a confirmation call
  catch: 5 # what a cancellation caught early is worth
set: {} # any deeper setting, such as {model: {num_leaves: 7}}
