"""Every network takes pictures (n, height, width, channels) of 8 bits, and returns a tuple of tensors."""
