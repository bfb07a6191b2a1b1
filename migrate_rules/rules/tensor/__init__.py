"""Rules for the methods of Tensor."""
