# What is known when the booking is made.
name: booking
timings: [booking]
add: []
drop: []
