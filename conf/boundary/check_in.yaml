# Leaky: adds what is written up to check-in.
name: check_in
timings: [booking, lifetime, check_in]
add: []
drop: []
