"""From probabilities to a threshold, and to an action for each new booking."""
