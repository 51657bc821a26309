format: 1
name: simulated
credit: simulated by innsight; no real hotel or guest
file: null
download: null
simulate:
  rows: 1500
  seed: 0
read:
  separator: null
  encoding: null
  header_row: null
  sheets: []
  from_name:
    hotel:
      H1: Resort Hotel
      H2: City Hotel
test_from: '2017-01-01'
exported: null
roles:
  outcome:
    column: is_canceled
    cancelled:
    - '1'
    stayed:
    - '0'
    open: []
    filled: false
  arrival:
    year: arrival_date_year
    month: arrival_date_month
    day: arrival_date_day_of_month
  booked: null
  lead_time: lead_time
  cancelled_on: reservation_status_date
  nights:
  - stays_in_weekend_nights
  - stays_in_week_nights
  departure: null
  rooms: null
  guests:
  - adults
  - children
  - babies
  price:
    column: adr
    per: night
  property: hotel
  booking_id: null
  guest_id: null
  night: null
  snapshot: null
  groups:
    hotel:
      column: hotel
      values: []
    segment:
      column: market_segment
      values: []
    domestic:
      column: country
      values:
      - PRT
columns:
  hotel:
    kind: category
    timing: booking
    reason: chosen when booking
    empty: null
    format: null
    decimal: null
    keep: null
  lead_time:
    kind: number
    timing: booking
    reason: fixed on the day of booking
    empty: null
    format: null
    decimal: null
    keep: null
  arrival_date_year:
    kind: number
    timing: booking
    reason: chosen when booking
    empty: null
    format: null
    decimal: null
    keep: null
  arrival_date_month:
    kind: category
    timing: booking
    reason: chosen when booking
    empty: null
    format: null
    decimal: null
    keep: null
  arrival_date_week_number:
    kind: number
    timing: booking
    reason: chosen when booking
    empty: null
    format: null
    decimal: null
    keep: null
  arrival_date_day_of_month:
    kind: number
    timing: booking
    reason: chosen when booking
    empty: null
    format: null
    decimal: null
    keep: null
  stays_in_weekend_nights:
    kind: number
    timing: booking
    reason: chosen when booking
    empty: null
    format: null
    decimal: null
    keep: null
  stays_in_week_nights:
    kind: number
    timing: booking
    reason: chosen when booking
    empty: null
    format: null
    decimal: null
    keep: null
  adults:
    kind: number
    timing: booking
    reason: stated when booking
    empty: null
    format: null
    decimal: null
    keep: null
  children:
    kind: number
    timing: booking
    reason: stated when booking
    empty: null
    format: null
    decimal: null
    keep: null
  babies:
    kind: number
    timing: booking
    reason: stated when booking
    empty: null
    format: null
    decimal: null
    keep: null
  meal:
    kind: category
    timing: booking
    reason: chosen when booking
    empty: null
    format: null
    decimal: null
    keep: null
  market_segment:
    kind: category
    timing: booking
    reason: follows from how it was booked
    empty: null
    format: null
    decimal: null
    keep: null
  distribution_channel:
    kind: category
    timing: booking
    reason: follows from how it was booked
    empty: null
    format: null
    decimal: null
    keep: null
  is_repeated_guest:
    kind: number
    timing: booking
    reason: from the guest's earlier bookings
    empty: null
    format: null
    decimal: null
    keep: null
  previous_cancellations:
    kind: number
    timing: booking
    reason: from the guest's earlier bookings
    empty: null
    format: null
    decimal: null
    keep: null
  previous_bookings_not_canceled:
    kind: number
    timing: booking
    reason: from the guest's earlier bookings
    empty: null
    format: null
    decimal: null
    keep: null
  reserved_room_type:
    kind: category
    timing: booking
    reason: chosen when booking
    empty: null
    format: null
    decimal: null
    keep: null
  deposit_type:
    kind: category
    timing: booking
    reason: agreed when booking (the file holds its last value)
    empty: null
    format: null
    decimal: null
    keep: null
  agent:
    kind: category
    timing: booking
    reason: made the booking
    empty: no agent
    format: null
    decimal: null
    keep: null
  company:
    kind: category
    timing: booking
    reason: made or pays for the booking
    empty: no company
    format: null
    decimal: null
    keep: null
  customer_type:
    kind: category
    timing: booking
    reason: follows from how it was booked
    empty: null
    format: null
    decimal: null
    keep: null
  adr:
    kind: number
    timing: booking
    reason: agreed when booking (the file holds its last value)
    empty: null
    format: null
    decimal: null
    keep: null
  days_in_waiting_list:
    kind: number
    timing: lifetime
    reason: counts up until the booking is confirmed
    empty: null
    format: null
    decimal: null
    keep: null
  booking_changes:
    kind: number
    timing: lifetime
    reason: counts up while the booking lives
    empty: null
    format: null
    decimal: null
    keep: null
  total_of_special_requests:
    kind: number
    timing: lifetime
    reason: requests are added while the booking lives
    empty: null
    format: null
    decimal: null
    keep: null
  assigned_room_type:
    kind: category
    timing: check_in
    reason: rooms are assigned on arrival
    empty: null
    format: null
    decimal: null
    keep: null
  required_car_parking_spaces:
    kind: number
    timing: check_in
    reason: recorded only for guests who arrive
    empty: null
    format: null
    decimal: null
    keep: null
  country:
    kind: category
    timing: check_in
    reason: often unknown until the guest shows a passport
    empty: null
    format: null
    decimal: null
    keep: null
  reservation_status:
    kind: category
    timing: outcome
    reason: is the outcome in other words
    empty: null
    format: null
    decimal: null
    keep: null
  reservation_status_date:
    kind: date
    timing: outcome
    reason: is the day of cancelling or of leaving
    empty: null
    format: null
    decimal: null
    keep: null
