"""Measuring a camera as it films."""
