"""Anything that is measured on shots: variables, terms, and the language that combines them."""
