"""One reader per file format, and the parsing and inference steps that they share."""
