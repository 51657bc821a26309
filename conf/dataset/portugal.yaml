format: 1
name: portugal
credit: >-
  Antonio, de Almeida and Nunes, "Hotel booking demand datasets", Data in Brief, 2019 (CC BY 4.0),
  as tidied for TidyTuesday by Thomas Mock and Antoine Bichat
file: portugal/hotel_bookings.csv
download:
  url: https://raw.githubusercontent.com/rfordatascience/tidytuesday/main/data/2020/2020-02-11/hotels.csv
  sha256: 7c2ae42a7353905ea136e5c2287f17c92c5435826598bfbb8491c6f0c7b1fc06
read:
  from_name: # as first published, each hotel has a file of its own and no hotel column
    hotel: {H1: Resort Hotel, H2: City Hotel}
test_from: 2017-01-01

roles:
  outcome: {column: is_canceled, cancelled: [1], stayed: [0]}
  arrival: {year: arrival_date_year, month: arrival_date_month, day: arrival_date_day_of_month}
  lead_time: lead_time
  cancelled_on: reservation_status_date
  nights: [stays_in_weekend_nights, stays_in_week_nights]
  guests: [adults, children, babies]
  price: {column: adr, per: night}
  property: hotel
  groups:
    hotel: {column: hotel}
    segment: {column: market_segment}
    domestic: {column: country, values: [PRT]}

columns:
  hotel: {kind: category, timing: booking, reason: chosen when booking}
  lead_time: {kind: number, timing: booking, reason: fixed on the day of booking}
  arrival_date_year: {kind: number, timing: booking, reason: chosen when booking}
  arrival_date_month: {kind: category, timing: booking, reason: chosen when booking}
  arrival_date_week_number: {kind: number, timing: booking, reason: chosen when booking}
  arrival_date_day_of_month: {kind: number, timing: booking, reason: chosen when booking}
  stays_in_weekend_nights: {kind: number, timing: booking, reason: chosen when booking}
  stays_in_week_nights: {kind: number, timing: booking, reason: chosen when booking}
  adults: {kind: number, timing: booking, reason: stated when booking}
  children: {kind: number, timing: booking, reason: stated when booking}
  babies: {kind: number, timing: booking, reason: stated when booking}
  meal: {kind: category, timing: booking, reason: chosen when booking}
  market_segment: {kind: category, timing: booking, reason: follows from how it was booked}
  distribution_channel: {kind: category, timing: booking, reason: follows from how it was booked}
  is_repeated_guest: {kind: number, timing: booking, reason: from the guest's earlier bookings}
  previous_cancellations: {kind: number, timing: booking, reason: from the guest's earlier bookings}
  previous_bookings_not_canceled: {kind: number, timing: booking, reason: from the guest's earlier bookings}
  reserved_room_type: {kind: category, timing: booking, reason: chosen when booking}
  deposit_type: {kind: category, timing: booking, reason: agreed when booking (the file holds its last value)}
  agent: {kind: category, timing: booking, reason: made the booking, empty: no agent}
  company: {kind: category, timing: booking, reason: made or pays for the booking, empty: no company}
  customer_type: {kind: category, timing: booking, reason: follows from how it was booked}
  adr: {kind: number, timing: booking, reason: agreed when booking (the file holds its last value)}

  days_in_waiting_list: {kind: number, timing: lifetime, reason: counts up until the booking is confirmed}
  booking_changes: {kind: number, timing: lifetime, reason: counts up while the booking lives}
  total_of_special_requests: {kind: number, timing: lifetime, reason: requests are added while the booking lives}

  assigned_room_type: {kind: category, timing: check_in, reason: rooms are assigned on arrival}
  required_car_parking_spaces: {kind: number, timing: check_in, reason: recorded only for guests who arrive}
  country: {kind: category, timing: check_in, reason: often unknown until the guest shows a passport}

  reservation_status: {kind: category, timing: outcome, reason: is the outcome in other words}
  reservation_status_date: {kind: date, timing: outcome, reason: is the day of cancelling or of leaving}
