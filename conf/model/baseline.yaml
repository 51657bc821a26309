# The training rows' cancel rate, for every booking.
name: baseline
_target_: sklearn.dummy.DummyClassifier
