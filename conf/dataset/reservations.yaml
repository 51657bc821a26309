format: 1
name: reservations
credit: Kaggle's Hotel Reservations table (it needs a login, so bring your own copy)
file: reservations/hotel_reservations.csv
test_from: 2018-09-01

roles:
  outcome: {column: booking_status, cancelled: [Canceled], stayed: [Not_Canceled]}
  arrival: {year: arrival_year, month: arrival_month, day: arrival_date}
  lead_time: lead_time
  nights: [no_of_weekend_nights, no_of_week_nights]
  guests: [no_of_adults, no_of_children]
  price: {column: avg_price_per_room, per: night}
  booking_id: Booking_ID
  groups:
    segment: {column: market_segment_type}

columns:
  Booking_ID: {kind: id, timing: booking, reason: given when booking}
  no_of_adults: {kind: number, timing: booking, reason: stated when booking}
  no_of_children: {kind: number, timing: booking, reason: stated when booking}
  no_of_weekend_nights: {kind: number, timing: booking, reason: chosen when booking}
  no_of_week_nights: {kind: number, timing: booking, reason: chosen when booking}
  type_of_meal_plan: {kind: category, timing: booking, reason: chosen when booking}
  room_type_reserved: {kind: category, timing: booking, reason: chosen when booking}
  lead_time: {kind: number, timing: booking, reason: fixed on the day of booking}
  arrival_year: {kind: number, timing: booking, reason: chosen when booking}
  arrival_month: {kind: number, timing: booking, reason: chosen when booking}
  arrival_date: {kind: number, timing: booking, reason: chosen when booking}
  market_segment_type: {kind: category, timing: booking, reason: follows from how it was booked}
  repeated_guest: {kind: number, timing: booking, reason: from the guest's earlier bookings}
  no_of_previous_cancellations: {kind: number, timing: booking, reason: from the guest's earlier bookings}
  no_of_previous_bookings_not_canceled: {kind: number, timing: booking, reason: from the guest's earlier bookings}
  avg_price_per_room: {kind: number, timing: booking, reason: agreed when booking}

  no_of_special_requests: {kind: number, timing: lifetime, reason: requests are added while the booking lives}
  required_car_parking_space: {kind: number, timing: check_in, reason: mostly recorded for guests who arrive}
