"""What the front desk's commands share: the model, the history, today's export and the sheet."""
