"""Arrays of any origin: which hold the shots, and what each dimension is."""
