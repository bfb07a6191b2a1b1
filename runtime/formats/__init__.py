"""The files that MindSpore reads and writes, as bytes. They know nothing of releases."""
