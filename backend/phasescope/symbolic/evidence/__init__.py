"""What held-out shots say of a formula."""
