"""What nbgrader_config.py plugs into nbgrader.

Every nbgrader command and Formgrader load one of these modules, by a name in a course's settings.
What no setting can replace is put in place here, so that it works in courses of any age.
"""

from autograder.plugins import formgrader, zones

zones.install()
formgrader.install()
