"""An encoder with one or more decoders, in two architectures."""
