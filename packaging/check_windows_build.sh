#!/usr/bin/env bash
# Run the self-test of the Windows zip under Wine, in a Windows with no Python. Then show that the
# project which it saved gives the same scores on Linux. Both builds must be in dist.
set -euo pipefail
cd "$(dirname "$0")/.."
source packaging/wine.sh
require_tools ld wine xvfb-run unzip

archive=$(ls -t "$PWD"/dist/windows/RuleGrove-*-windows-*.zip | head -1)
(cd dist/windows && sha256sum --check "$archive.sha256")
use_prefix "$WINE_FOLDER/clean-prefix"
export LC_ALL=C.UTF-8
place="$WINEPREFIX/drive_c/信贷 风险 programs"
rm -rf "$place"
unzip -q "$archive" -d "$place"

run_in_wine "$place/RuleGrove/rulegrove-cli.exe" self-test --keep "Z:$place/written"
dist/RuleGrove/rulegrove-cli score "$place/written/sample.grove" resources/german_credit.csv \
    --out "$place/on-linux.csv"
diff --strip-trailing-cr --brief "$place/written/scores.csv" "$place/on-linux.csv"
echo "The project saved on Windows gives the same scores on Linux."
