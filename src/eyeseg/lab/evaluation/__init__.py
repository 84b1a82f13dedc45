"""Scores models against people's labels, eye by eye."""
