"""Working out which networks to check, how to build them and what to feed them."""
