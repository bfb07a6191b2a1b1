"""Everything outside `ops`, `nn` and `numpy`: context, parameters, initialisers, checkpoints."""
