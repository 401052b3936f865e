"""The panels that need a trained model."""
