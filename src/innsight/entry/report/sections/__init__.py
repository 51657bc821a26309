"""One module for each part of the report: `section(results)`, from results alone."""
