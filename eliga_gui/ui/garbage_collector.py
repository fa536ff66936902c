"""Garbage collection restricted to the main thread.

Automatic collection runs in any thread that allocates, and destroying a Qt object outside its
owning thread can crash the process.
"""

import gc
import sys

from PySide6.QtCore import QObject, QTimer

COLLECTION_INTERVAL_MS = 500


class GarbageCollectionTimer(QTimer):
    """Disables automatic collection and collects periodically in the thread of `parent`."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._module_count = 0
        gc.disable()
        self.timeout.connect(self._collect_garbage)
        self.start(COLLECTION_INTERVAL_MS)

    def _collect_garbage(self) -> None:
        """Collect the oldest generation whose count exceeds its threshold."""
        if self._module_count != len(sys.modules):
            # Objects created by imports are permanent, and traversing them would block the UI.
            self._module_count = len(sys.modules)
            gc.freeze()
        counts = zip(gc.get_count(), gc.get_threshold(), strict=True)
        due_generations = [
            generation for generation, (count, threshold) in enumerate(counts) if count > threshold
        ]
        if due_generations:
            gc.collect(max(due_generations))
