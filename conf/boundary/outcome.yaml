# Leaky: adds every described column.
name: outcome
timings: [booking, lifetime, check_in, outcome]
add: []
drop: []
