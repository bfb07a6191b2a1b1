"""The parts of `nn.probability` that left the framework in 2.0, and the Bayesian layers that they build."""
