"""The counterparts of both papers' figures and tables, made from our simulators."""
