"""The Excel workbook: every table of a study, and a calculator for its model."""
