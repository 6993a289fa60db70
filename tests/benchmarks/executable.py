"""Size and starting time of the Linux build: xvfb-run -a python -m tests.benchmarks.executable

It needs xdotool, and dist/RuleGrove or another folder as its argument.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

STARTS = 5
WINDOWS = {"Splash": "^Starting", "First window": "^RuleGrove$"}


def seconds_until(program, title):
    with tempfile.TemporaryDirectory() as home:
        start = time.perf_counter()
        with subprocess.Popen([program], env={**os.environ, "RULEGROVE_HOME": home}) as running:
            search = ["xdotool", "search", "--onlyvisible", "--name", title]
            while subprocess.run(search, capture_output=True).returncode:
                if running.poll() is not None or time.perf_counter() - start > 60:
                    running.kill()
                    sys.exit(f"No window matched {title}.")
                time.sleep(0.03)
            seconds = time.perf_counter() - start
            running.kill()
    return seconds


if __name__ == "__main__":
    folder = Path(sys.argv[1] if len(sys.argv) > 1 else "dist/RuleGrove")
    size = sum(path.lstat().st_size for path in folder.rglob("*") if not path.is_dir())
    print(f"Unpacked: {size / 1e6:.0f} MB")
    for name, title in WINDOWS.items():
        times = [seconds_until(folder / "RuleGrove", title) for _ in range(STARTS)]
        print(f"{name}: median {statistics.median(times):.2f} s, slowest {max(times):.2f} s")
