# How a table that is not a hotel's is spoken of. Each key is a regular expression, without groups,
# of whole words. The first that fits is used. EVENT stands for the description's `event`.
instead:
  a cancellation above a stay: a row with EVENT above one without
  a booking that cancelled was ranked above one that stayed: a row with EVENT was ranked above one without
  dates of booking, arrival and cancellation: dates of prediction, outcome and EVENT
  days of booking and arrival: dates of prediction and outcome
  the booking in row: row
  cancel(?:lation)? rate: rate of EVENT
  cancelled bookings: rows with EVENT
  (?:mean|means) cancelled: mean the event
  (?:mean|means) stayed: mean no event
  cancelled(?= "): the event is
  stayed(?= "): otherwise
  cancellations: cases of EVENT
  cancellation: case of EVENT
  cancelling together: sharing their outcome
  cancelling: EVENT
  have cancelled: have ended in EVENT
  cancelled: ended in EVENT
  cancels: ends in EVENT
  cancel at: end in EVENT at
  cancel: end in EVENT
  (?:who|that) come: that do not
  those who stayed: the others
  stayed: did not
  stays(?= flagged): the others
  (?:when the booking is made|at booking|when booking): at prediction
  (?:after booking|while (?:the|a) booking lives|after the booking was made): after prediction
  between booking and check-in: between the prediction and the outcome
  (?:at check-in|on arrival): just before the outcome
  when the booking ends: with the outcome
  booking-time: prediction-time
  day of booking: day of prediction
  once the arrival has passed: once that is known
  lead times, prices by year, and arrivals by date: and rows by date
  booking ended: case ended
  bookings: rows
  booking: row
  arrivals: rows
  days of arrival: days
  (?:arrival date|date of arrival|day of arrival): date
  of arrival: of the rows
  a walk: a false alarm
  an empty room: a miss
  a (?:confirmation )?call: a flag
  resell: flag
  call(?= from| if| \(|[.,;]|$): flag
  calls(?= for| a day| on a|$): flags
  (?:reselling|calling): flagging
  (?:resold|called): flagged
  walked: flagged
  only the hotel knows: only you know
  guest's: person's
  guests: people
  guest: person
# A sentence that still has one of these does not apply.
left_out: >-
  rooms?|nights?|nightly|walks?|hotels?|overbook(?:ing)?|lead time|the stay|backtest|has lasted|not of today|another day
# Commands and roles that only hotels have, which make a sentence inapplicable too.
hotels_only: '`innsight (?:overbook|backtest)[^`]*`|roles\.(?:lead_time|price|cancelled_on)'
