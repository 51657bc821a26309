"""One module for each step: `run(config, results)` reads earlier results and adds its own."""
