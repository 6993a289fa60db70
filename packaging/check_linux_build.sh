#!/usr/bin/env bash
# Run the self-test of the Linux zip as a locked-down user would: not as root, from a read-only
# folder with spaces and Chinese in its path, with no network and no Python. Run it as root.
# Any arguments replace `self-test`.
set -euo pipefail
cd "$(dirname "$0")/../dist"
[ $# -gt 0 ] || set -- self-test
command -v unzip >/dev/null && command -v xvfb-run >/dev/null && command -v xauth >/dev/null ||
    { apt-get update -qq && apt-get install -qq --yes --no-install-recommends unzip xvfb xauth; }

archive=$(ls -t RuleGrove-*-linux-*.zip | head -1)
sha256sum --check "$archive.sha256"
place=$(mktemp -d)
trap 'rm -rf "$place"' EXIT
programs="$place/信贷 风险 programs"
mkdir "$programs" "$place/home"
unzip -q "$archive" -d "$programs"
megabytes=$(du --summarize --apparent-size --block-size=1MB "$programs" | cut -f1)
echo "Unpacked, it takes $megabytes MB of the 420 MB that it may."
[ "$megabytes" -le 420 ]
chmod 755 "$place"
chmod -R a+rX,a-w "$programs"
chown nobody "$place/home"

no_network=(unshare --net)
if ! unshare --net true; then
    echo "This system makes no network namespace, so the check runs with the network." >&2
    no_network=()
fi
cd "$programs"
"${no_network[@]}" setpriv --reuid nobody --regid nogroup --clear-groups \
    env -i HOME="$place/home" PATH=/usr/bin:/bin LANG=C.UTF-8 \
    xvfb-run -a -s "-screen 0 1366x768x24" "$programs/RuleGrove/rulegrove-cli" "$@"
