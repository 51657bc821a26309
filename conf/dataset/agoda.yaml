format: 1
name: agoda
credit: Agoda bookings from a university hackathon (bring your own copy)
file: agoda/bookings.csv.gz
test_from: 2018-09-01

roles:
  outcome: {column: cancellation_datetime, filled: true}
  cancelled_on: cancellation_datetime
  arrival: checkin_date
  departure: checkout_date
  booked: booking_datetime
  rooms: no_of_room
  guests: [no_of_adults, no_of_children]
  price: {column: original_selling_amount, per: stay}
  property: hotel_id
  booking_id: h_booking_id
  guest_id: h_customer_id
  groups:
    payment: {column: charge_option}

columns:
  h_booking_id: {kind: id, timing: booking, reason: given when booking}
  booking_datetime: {kind: date, timing: booking, reason: is the moment of booking}
  checkin_date: {kind: date, timing: booking, reason: chosen when booking}
  checkout_date: {kind: date, timing: booking, reason: chosen when booking}
  hotel_id: {kind: category, timing: booking, reason: chosen when booking}
  hotel_country_code: {kind: category, timing: booking, reason: describes the hotel}
  hotel_live_date: {kind: date, timing: booking, reason: describes the hotel}
  hotel_star_rating: {kind: number, timing: booking, reason: describes the hotel}
  accommadation_type_name: {kind: category, timing: booking, reason: describes the hotel}
  hotel_area_code: {kind: category, timing: booking, reason: describes the hotel}
  hotel_brand_code: {kind: category, timing: booking, reason: describes the hotel, empty: no brand}
  hotel_chain_code: {kind: category, timing: booking, reason: describes the hotel, empty: no chain}
  hotel_city_code: {kind: category, timing: booking, reason: describes the hotel}
  charge_option: {kind: category, timing: booking, reason: chosen when booking}
  customer_nationality: {kind: category, timing: booking, reason: entered in the booking form}
  guest_is_not_the_customer: {kind: number, timing: booking, reason: entered in the booking form}
  guest_nationality_country_name: {kind: category, timing: booking, reason: entered in the booking form}
  no_of_adults: {kind: number, timing: booking, reason: stated when booking}
  no_of_children: {kind: number, timing: booking, reason: stated when booking}
  no_of_extra_bed: {kind: number, timing: booking, reason: stated when booking}
  no_of_room: {kind: number, timing: booking, reason: chosen when booking}
  origin_country_code: {kind: category, timing: booking, reason: where the booking was made}
  language: {kind: category, timing: booking, reason: of the booking form}
  original_selling_amount: {kind: number, timing: booking, reason: agreed when booking}
  original_payment_method: {kind: category, timing: booking, reason: chosen when booking}
  original_payment_type: {kind: category, timing: booking, reason: chosen when booking}
  original_payment_currency: {kind: category, timing: booking, reason: chosen when booking}
  is_user_logged_in: {kind: category, timing: booking, reason: at the moment of booking}
  cancellation_policy_code: {kind: category, timing: booking, reason: agreed when booking}
  is_first_booking: {kind: category, timing: booking, reason: from the customer's earlier bookings}

  request_nonesmoke: {kind: number, timing: lifetime, reason: requests may be added later, empty: none made}
  request_latecheckin: {kind: number, timing: lifetime, reason: requests may be added later, empty: none made}
  request_highfloor: {kind: number, timing: lifetime, reason: requests may be added later, empty: none made}
  request_largebed: {kind: number, timing: lifetime, reason: requests may be added later, empty: none made}
  request_twinbeds: {kind: number, timing: lifetime, reason: requests may be added later, empty: none made}
  request_airport: {kind: number, timing: lifetime, reason: requests may be added later, empty: none made}
  request_earlycheckin: {kind: number, timing: lifetime, reason: requests may be added later, empty: none made}

  cancellation_datetime: {kind: date, timing: outcome, reason: is filled on cancelling}
