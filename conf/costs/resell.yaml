# Sell a likely cancellation's room again. The values under `costs` in params.yaml replace these.
action: resell
walk: 300 # a guest sent elsewhere
empty: 100 # a room left empty
call: 1
catch: 5
basis: flat # or `price`: walk, empty and catch are then percentages of the stay's value
budget: null # the most calls for one property's day of arrival

# A walk's own cost for one group. Treating guests differently by origin may be unlawful.
group: null # a name under roles.groups
group_values: []
group_walk: null
