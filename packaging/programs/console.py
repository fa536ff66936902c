"""The entry point of the frozen `eliga` executable."""

import signal

from eliga_gui.cli.main import main

# CPython ignores these signals at startup, but cx_Freeze's launcher does not. Writing to a dead
# worker's pipe or past the file size limit would terminate the app instead of raising OSError.
for name in ("SIGPIPE", "SIGXFSZ"):
    if hasattr(signal, name):
        signal.signal(getattr(signal, name), signal.SIG_IGN)
main()
