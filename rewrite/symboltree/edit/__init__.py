"""Changes the model. Each edit runs inside a transaction of the journal, so it may raise at any point."""
