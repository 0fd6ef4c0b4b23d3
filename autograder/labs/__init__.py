"""The checks of each lab. Every module or package here defines `LAB`."""
