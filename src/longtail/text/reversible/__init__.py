"""A tokeniser whose way back is exact in any script, after NFC and collapsing white space.

splitting.py cuts text into tokens. spacing.py and casing.py each say what is usual between and
within tokens, and put one of marks.py's marks on a token wherever the text differs from that.
"""
