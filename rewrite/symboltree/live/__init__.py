"""Makes and runs networks: the edited one, and those that check what is about to be saved."""
