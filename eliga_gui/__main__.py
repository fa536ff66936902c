"""The entry point of `python -m eliga_gui`."""

from eliga_gui.cli.main import main

if __name__ == "__main__":
    main()
