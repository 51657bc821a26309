"""Own and declared features: columns that are added to the bookings before dedupe."""
