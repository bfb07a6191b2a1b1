"""Running the user's own program on both sides, and comparing it step by step. `session` is the way in.

This file imports nothing, because `recorder` is loaded through it in interpreters that have nothing else of ours.
"""
