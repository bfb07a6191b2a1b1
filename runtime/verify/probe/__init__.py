"""The half of a check that runs beside the network.

It may run in an interpreter that has MindSpore and nothing of ours, so this package imports only itself, the standard
library and NumPy, and reaches MindSpore through its public API. It keeps to Python 3.7, on which much of
MindSpore 1.x is installed.
"""
