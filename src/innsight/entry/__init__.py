"""Commands, DVC stages, MLflow publishing, figures and the report."""
