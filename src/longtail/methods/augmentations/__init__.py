"""The built-in augmentations, one in each file."""
