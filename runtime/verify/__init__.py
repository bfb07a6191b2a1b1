"""Evidence that two versions of a network compute the same thing."""

from .library import assert_equivalent, verify_code, verify_networks
from .results import Difference, Report, Result, Verdict

__all__ = ["Difference", "Report", "Result", "Verdict", "assert_equivalent", "verify_code", "verify_networks"]
