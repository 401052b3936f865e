"""Order parameters: short formulas that tell a region of θ from the rest."""
