"""The shape prior of "Shape Constrained Network for Eye Segmentation in the Wild" (Luo and others)."""
