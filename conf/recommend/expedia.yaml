# What the columns of an Expedia-style log mean, and when each is known:
#   search    when the search is made
#   in_view   once a hotel is in view
#   distance  in view too, but exact enough to identify the hotel
#   outcome   once the user has clicked or booked
name: expedia

roles:
  time: date_time
  user: user_id
  cluster: hotel_cluster
  booked: is_booking
  destination: srch_destination_id
  check_in: srch_ci
  check_out: srch_co
  places: [hotel_continent, hotel_country, hotel_market] # of the hotel, from wide to narrow
  pinpoint: [user_location_city, orig_destination_distance] # together they identify the hotel
  search_id: id # of a file that asks for a submission

columns:
  date_time: {kind: date, timing: search, reason: is the moment of the search}
  user_id: {kind: id, timing: search, reason: who searches}
  site_name: {kind: category, timing: search, reason: where the search is made}
  posa_continent: {kind: category, timing: search, reason: of that site}
  user_location_country: {kind: category, timing: search, reason: where the user is}
  user_location_region: {kind: category, timing: search, reason: where the user is}
  user_location_city: {kind: category, timing: search, reason: where the user is}
  is_mobile: {kind: category, timing: search, reason: the user's device}
  is_package: {kind: category, timing: search, reason: chosen in the search form}
  channel: {kind: category, timing: search, reason: how the user came to the site}
  srch_ci: {kind: date, timing: search, reason: entered in the search form}
  srch_co: {kind: date, timing: search, reason: entered in the search form}
  srch_adults_cnt: {kind: number, timing: search, reason: entered in the search form}
  srch_children_cnt: {kind: number, timing: search, reason: entered in the search form}
  srch_rm_cnt: {kind: number, timing: search, reason: entered in the search form}
  srch_destination_id: {kind: category, timing: search, reason: entered in the search form}
  srch_destination_type_id: {kind: category, timing: search, reason: describes the destination}

  hotel_continent: {kind: category, timing: in_view, reason: describes the hotel in view}
  hotel_country: {kind: category, timing: in_view, reason: describes the hotel in view}
  hotel_market: {kind: category, timing: in_view, reason: describes the hotel in view}

  orig_destination_distance: {kind: number, timing: distance, reason: identifies the hotel with the user's city}

  is_booking: {kind: number, timing: outcome, reason: what the user went on to do}
  cnt: {kind: number, timing: outcome, reason: counts the whole session's events}
  hotel_cluster: {kind: category, timing: outcome, reason: is what is predicted}
