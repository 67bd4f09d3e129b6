"""The methods that a study can name: objectives, augmentations, decodings, combinations, metrics.

Each kind has a base class, and a folder with a file for each built-in method. The file's name is
the method's key, so `objectives/anti_focal.py` is `use: anti-focal`. A user's class, named as
`file.py:Class`, has the same base class and the same powers.
"""
