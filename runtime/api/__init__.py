"""The MindSpore-shaped API. A folder is imported, by scanning, when one of its names is first needed."""
