"""Grades on their way out: a CSV, a learning platform's gradebook, Gradescope."""
