"""Rules for the layers of `mindspore.nn`."""
