"""What `predict`, `overbook` and `review` share: the model in use, an export and a sheet."""
