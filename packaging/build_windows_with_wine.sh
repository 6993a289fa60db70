#!/usr/bin/env bash
# Build the Windows folder on Linux, as dist/windows/RuleGrove with its zip and checksum.
# With --prepare, only make the Windows Python, which is kept for later builds.
set -euo pipefail
cd "$(dirname "$0")/.."
source packaging/wine.sh
require_tools ld wine xvfb-run micromamba uv

python_home=$WINE_FOLDER/python
if [ ! -e "$python_home/python.exe" ]; then
    micromamba create --yes --quiet --prefix "$python_home" --platform win-64 \
        --channel conda-forge python=3.11
fi
uv pip install --quiet --python-platform x86_64-pc-windows-msvc --python-version 3.11 \
    --only-binary :all: --link-mode copy --target "$python_home/Lib/site-packages" \
    --constraint packaging/constraints.txt --requirement pyproject.toml --extra build
use_prefix "$WINE_FOLDER/build-prefix"
[ "${1:-}" = --prepare ] && exit

export WINEPATH="Z:$python_home;Z:$python_home/Library/bin"
run_in_wine "$python_home/python.exe" packaging/build_executables.py dist/windows
