"""Sparse sums of terms, fitted to training shots."""
