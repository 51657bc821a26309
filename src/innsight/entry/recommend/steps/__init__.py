"""The recommender's steps. Each has `run(config, results)`, and writes no file itself."""
