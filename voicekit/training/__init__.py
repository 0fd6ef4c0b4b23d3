"""Learning when a turn ends from labelled calls. See docs/endpointing.md."""
