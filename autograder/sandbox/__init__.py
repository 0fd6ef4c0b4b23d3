"""Runs learners' code in a child process that is handed inputs and gives back plain data."""
