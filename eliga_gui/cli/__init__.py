"""The `eliga` command."""
