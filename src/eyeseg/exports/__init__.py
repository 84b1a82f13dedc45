"""A finished run in the formats that labs use."""
