"""Teaches a model one rig, from a few frames that its user corrects."""
