"""Models from Hugging Face, as one more implementation of our encoder, decoder and vocabulary.

`converting.py` turns one into a model folder, after which the rest of longtail treats it as it does
any other model.
"""

from importlib.util import find_spec

from longtail.errors import LongtailError

if not find_spec("transformers"):
    raise LongtailError("a pretrained model needs transformers: pip install 'longtail[pretrained]'")
