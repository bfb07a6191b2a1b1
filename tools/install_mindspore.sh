#!/usr/bin/env bash
# Installs the MindSpore releases that the tests use, for CPU (Linux x86-64; about 9 GB), as LAB/bin/python-RELEASE.
# LAB is $MSREWRITE_LAB, or ~/.cache/msrewrite-lab. Releases that are already there are left alone.
set -euo pipefail
lab=${MSREWRITE_LAB:-$HOME/.cache/msrewrite-lab}
mkdir -p "$lab/bin"

interpreter() {
  local candidate
  for candidate in "python$1" "${PYENV_ROOT:-$HOME/.pyenv}/versions/$1".*/bin/python; do
    if "$candidate" -c pass 2>/dev/null; then
      echo "$candidate"
      return
    fi
  done
  echo "install_mindspore.sh: Python $1 is neither on PATH nor in pyenv" >&2
  return 1
}

install_release() {
  local release=$1 python_version=$2 python
  local venv=$lab/mindspore-$release launcher=$lab/bin/python-$release
  shift 2
  if [[ -x $launcher ]]; then return; fi
  python=$(interpreter "$python_version")
  "$python" -m venv "$venv"
  "$venv/bin/pip" install --quiet "$@" easydict pytest pyyaml
  printf '#!/bin/sh\nGLOG_v=4 LD_LIBRARY_PATH="%s" exec "%s" "$@"\n' \
    "$venv/lib/python$python_version/site-packages/nvidia/cuda_runtime/lib" "$venv/bin/python" >"$launcher"
  chmod +x "$launcher"
}

# The only 1.10 wheel is the GPU one, which needs the CUDA runtime library even to run on CPU.
install_release 1.10 3.9 mindspore-gpu==1.10.0 nvidia-cuda-runtime-cu11 'numpy<1.24' 'pillow<10'
install_release 2.0 3.9 mindspore==2.0.0 'numpy<1.24' 'pillow<10'
install_release 2.7 3.11 mindspore==2.7.1 'numpy<2'
# The binaries of 2.10 fail under NumPy 2, although its metadata allows it.
install_release 2.10 3.11 mindspore==2.10.0 'numpy<2'

# LibCST for each release's Python, in a side folder that the tests put on PYTHONPATH; the environments stay as they are.
for release in 1.10 2.0 2.10; do
  side=$lab/libcst-$release
  if [[ -d $side ]]; then continue; fi
  rm -rf "$side.part"
  "$lab/mindspore-$release/bin/pip" install --quiet --target "$side.part" 'libcst>=1.1'
  mv "$side.part" "$side"
done
