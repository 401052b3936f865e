"""Tables of any origin: their cells, their heading, and what each column holds."""
