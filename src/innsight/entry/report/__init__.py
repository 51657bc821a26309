"""One self-contained HTML page of the findings and their evidence."""
