"""The transforms of `dataset.transforms` and `dataset.vision`, under their old and new module names."""
