"""What a rule is made of, and what it is shown."""
