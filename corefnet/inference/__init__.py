"""A model over texts of any length and number."""
