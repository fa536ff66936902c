"""The package version, which the build also reads from here."""

VERSION = "1.0.0"
