"""Forms generated from option declarations."""
