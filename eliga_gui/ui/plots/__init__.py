"""Plot widgets: pyqtgraph's for live and data plots, and a canvas for matplotlib's figures."""
