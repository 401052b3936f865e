"""Regimes: what a run's latents tell apart."""
