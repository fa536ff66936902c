"""The parts of the main window: sidebar, page stack, bars, menus, help and prompts."""
