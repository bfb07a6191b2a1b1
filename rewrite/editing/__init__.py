"""Edits of expressions, calls, imports and statements.

`ast` finds what is to change, and LibCST changes and prints it. Only the `cst` package imports LibCST, and it is
loaded when the first edit is printed, so that a file with nothing to fix does not pay for it.
"""
