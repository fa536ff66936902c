"""The application's state and controllers, without Qt."""
