"""The half of a check that runs inside the user's program.

Like `probe`, on which it builds, it may run on real MindSpore under Python 3.7. It imports only itself, `probe`, the
standard library and NumPy.
"""
