"""longtail beside its peers. Run with `make bench`; docs/speed.md has the method."""
