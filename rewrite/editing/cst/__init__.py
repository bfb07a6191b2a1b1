"""The LibCST side of the edits: parsing a piece of a statement, changing its nodes and printing it."""
