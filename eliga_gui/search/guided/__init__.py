"""The guided search, which the recommended preset uses."""
