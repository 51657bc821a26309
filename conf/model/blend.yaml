# The mean of these models' probabilities, each with the settings of its own file.
name: blend
_target_: innsight.study.models.Blend
members: [lightgbm, forest, logistic]
