"""One module for each command: `arguments(parser)` and `run(args)`.

Heavy libraries are imported inside `run`, once the settings are known to be good.
"""
