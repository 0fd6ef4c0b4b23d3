"""Reads what a learner handed in, as they meant it. Nothing here runs their code."""
