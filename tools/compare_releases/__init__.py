"""Calls the API that MindSpore's releases share with the same arguments on each, and lists the results that differ."""
