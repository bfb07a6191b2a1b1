from support.live_trees import ms  # noqa: F401
