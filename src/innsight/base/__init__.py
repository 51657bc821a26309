"""What every part shares: stages, artifacts, results, settings, figures and the report's frame."""
