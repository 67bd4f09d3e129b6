"""MEMT (Heafield and Lavie): one translation built from the words of several."""
