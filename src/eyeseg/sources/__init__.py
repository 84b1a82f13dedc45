"""Pictures, videos and arrays become frames with times."""
