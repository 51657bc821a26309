# The training rows' cancel rate, for every booking.
name: baseline
