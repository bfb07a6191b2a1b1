#!/usr/bin/env bash
# Usage: python_with_msrewrite.sh RELEASE [PYTHON ARGUMENT...]
# Runs the Python of a real MindSpore release so that it can import this checkout, without altering its environment.
set -euo pipefail
lab=${MSREWRITE_LAB:-$HOME/.cache/msrewrite-lab}
release=$1
shift
if [[ ! -d $lab/libcst-$release ]]; then
  echo "python_with_msrewrite.sh: $lab/libcst-$release is missing: run tools/install_mindspore.sh" >&2
  exit 2
fi

links=$(mktemp -d)
trap 'rm -rf "$links"' EXIT
ln -s "$(cd "$(dirname "$0")/.." && pwd)" "$links/msrewrite"
PYTHONPATH="$links:$lab/libcst-$release${PYTHONPATH:+:$PYTHONPATH}" "$lab/bin/python-$release" "$@"
