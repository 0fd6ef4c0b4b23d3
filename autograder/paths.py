"""Where the course's own material is."""

from voicekit.paths import bundled

COURSE = bundled(__file__, "course")
LESSONS = COURSE / "lessons"
NOTEBOOKS = bundled(__file__, "notebooks")

SECRET_FILE = "course-secret.json"  # marks an instructor's course folder
