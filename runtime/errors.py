"""The one error that is the runtime's own."""


class NotImplementedInRuntime(NotImplementedError):
    """The MindSpore release has this feature and the runtime does not. It says nothing about the user's code."""

    def __init__(self, feature: str) -> None:
        super().__init__(feature)
        self.feature = feature

    def __str__(self) -> str:
        return f"{self.feature} is not implemented in the msrewrite runtime"
