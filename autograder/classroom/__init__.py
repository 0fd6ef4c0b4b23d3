"""An instructor's course: its folder, grading a class, the gradebook, feedback and reports."""
