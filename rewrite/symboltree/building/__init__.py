"""Makes the model, from source or from a live network."""
