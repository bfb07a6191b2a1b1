"""Which rules apply, and the loop that applies them."""
