"""Rules for the operators and functions of `mindspore.ops`."""
