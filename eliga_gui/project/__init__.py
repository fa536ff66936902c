"""The project file, its migrations, and crash recovery."""
