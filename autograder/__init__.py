"""Checks, hidden calls, the sandbox and the nbgrader plug-ins of the course."""
