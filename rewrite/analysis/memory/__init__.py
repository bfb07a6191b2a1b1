"""Which values share memory on recent releases, and where a write can reach one that is still read."""
