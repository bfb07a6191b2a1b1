"""What is public stays as it is. After adding to it, run this file as a script to record the additions."""

import enum
import inspect
import subprocess
import sys
from pathlib import Path

import msrewrite.rewrite as package

SNAPSHOT = Path(__file__).resolve().parents[3] / "fixtures" / "symboltree" / "public_api.txt"


def signature(function):
    found = inspect.signature(function)
    parameters = [parameter.replace(annotation=parameter.empty) for parameter in found.parameters.values()]
    return found.replace(parameters=parameters, return_annotation=found.empty)


def describe():
    for name in package.__all__:
        value = getattr(package, name)
        if not isinstance(value, type):
            yield f"{name}{signature(value)}"
        elif issubclass(value, enum.Enum):
            yield from (f"{name}.{key} = {member.value}" for key, member in value.__members__.items())
        elif issubclass(value, tuple):
            yield f"{name}({', '.join(value._fields)})"
        else:
            yield f"class {name}({', '.join(base.__name__ for base in value.__bases__)})"
            public = [key for key in sorted(vars(value)) if key == "__init__" or not key.startswith("_")]
            yield from (f"{name}.{key}{signature(getattr(value, key))}" for key in public)


def test_signatures_match_the_snapshot():
    assert list(describe()) == SNAPSHOT.read_text().splitlines()


def test_the_package_loads_the_tree_only_on_use_and_never_numpy():
    code = (
        "import sys, msrewrite.rewrite as package\n"
        "assert not any('symboltree' in name for name in sys.modules)\n"
        "from msrewrite.rewrite import *\n"
        "assert not {'numpy', 'mindspore', 'msrewrite.runtime'} & set(sys.modules)\n"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


if __name__ == "__main__":
    SNAPSHOT.write_text("".join(line + "\n" for line in describe()))
