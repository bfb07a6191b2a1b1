import os
import subprocess
from pathlib import Path

import pytest

from support import REPOSITORY, real_python


@pytest.mark.mindspore
@pytest.mark.parametrize("release", ["1.10", "2.0", "2.10"])
def test_edited_networks_on_real_mindspore(release):
    real_python(release)
    folder = Path(__file__).parent
    tests = [folder / f"test_{name}.py" for name in ("networks", "saving", "features")]
    # The configuration of the suite needs hypothesis, which those environments lack.
    options = ["-q", "--tb=short", "--noconftest", "-c", os.devnull, "-pno:cacheprovider", "--rootdir", folder]
    options += ["-p", "support.live_trees"]
    command = [REPOSITORY / "tools" / "python_with_msrewrite.sh", release, "-B", "-m", "pytest", *options, *tests]
    environment = {**os.environ, "PYTHONPATH": str(REPOSITORY / "tests")}
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout[-6000:] + result.stderr[-2000:]
