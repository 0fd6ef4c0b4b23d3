"""nbgrader's settings for this course. Run nbgrader, voicecourse and JupyterLab in this folder."""

import sys
from pathlib import Path

c = get_config()  # noqa: F821 (nbgrader provides it)
ROOT = Path(__file__).resolve().parent

c.CourseDirectory.root = str(ROOT)
c.CourseDirectory.course_id = "turn-taking"
c.Exchange.root = str(ROOT / "exchange")

# Late work loses all its points with "zero". docs/instructors.md shows a rule of your own.
c.LateSubmissionPlugin.penalty_method = "none"

# Keep these lines: without them nbgrader runs submissions with your rights, and releases whatever
# lies in source/. They are names, not imports, so that a missing package stops nbgrader.
c.Autograde.exporter_class = "autograder.plugins.converters.CourseExporter"
c.GenerateAssignment.exporter_class = "autograder.plugins.converters.CourseExporter"
c.GenerateFeedback.exporter_class = "autograder.plugins.converters.CourseExporter"
c.ExchangeFactory.collect = "autograder.plugins.collect.CarefulCollect"
c.ExportApp.plugin_class = "autograder.plugins.export.StatusExport"

if "nbgrader.apps" in sys.modules:  # so that Formgrader reads time zones rightly from the start
    import autograder.plugins  # noqa: F401
