"""Rules for datasets, transforms and MindRecord."""
