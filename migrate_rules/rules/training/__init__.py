"""Rules for models, optimizers, gradients and checkpoints."""
