"""Which release a project is written for, and which releases it is ported to."""
