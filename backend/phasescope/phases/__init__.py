"""Phases from the shots alone, and regimes from a trained model."""
