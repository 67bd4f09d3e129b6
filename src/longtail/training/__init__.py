"""One trainer for every model and objective."""
