"""Figures: their content as plain data, and their rendering by matplotlib."""
