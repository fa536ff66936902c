"""Messages, tables, JSON, figures and the report of a study's results."""
