"""The self-test command."""

import argparse
import io
import os
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from rulegrove.models.release import VERSION
from rulegrove.services.runtime.user_folders import HOME_VARIABLE


def run_self_test(arguments: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="rulegrove self-test",
        description="Check this installation by working through the window on the sample. "
        "Your own settings and files are not touched.",
    )
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep what it writes there")
    keep = parser.parse_args(arguments).keep
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace", line_buffering=True)
    step = "Start"
    try:
        with tempfile.TemporaryDirectory(prefix="rulegrove-", ignore_cleanup_errors=True) as home:
            os.environ[HOME_VARIABLE] = home
            folder = (keep or Path(home, "files")).absolute()
            folder.mkdir(parents=True, exist_ok=True)

            from rulegrove.gui.self_test.robot import robot_at_window
            from rulegrove.gui.self_test.steps import STEPS

            with robot_at_window(folder) as robot:
                for step, run in STEPS.items():
                    start = time.monotonic()
                    found = run(robot)
                    robot.wait()
                    print(f"ok  {step}: {found} ({time.monotonic() - start:.1f} s)")
    except Exception as error:
        cause = " ".join(f"{type(error).__name__}: {error}".split())
        print(f"rulegrove: The self-test failed at '{step}'. {cause}", file=sys.stderr)
        return 2
    print(f"RuleGrove {VERSION} passed its self-test.")
    return 0
