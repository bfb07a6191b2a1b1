"""Evaluation metrics. They are here, and not in `nn`, because 2.0 makes them names of `mindspore` itself."""
