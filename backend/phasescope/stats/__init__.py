"""Errors and tests, all of which allow for the data set's one estimate of correlation."""
