"""Rules for the other libraries that an upgrade of MindSpore brings."""
