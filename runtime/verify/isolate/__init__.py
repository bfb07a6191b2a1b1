"""Running the user's code where it can do no harm: on scratch copies, in processes that write nowhere else."""

from .code_pair import CodePair
from .sandbox import Sandbox, find_interpreter
from .scratch import Scratch, scratch_folder

__all__ = ["CodePair", "Sandbox", "Scratch", "find_interpreter", "scratch_folder"]
