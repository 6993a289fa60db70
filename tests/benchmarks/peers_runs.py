"""Run measurements in processes of their own, remember the peers', and print tables."""

import json
from concurrent.futures import ProcessPoolExecutor
from itertools import chain
from multiprocessing import get_context
from pathlib import Path


def add_cache_option(parser):
    parser.add_argument("--cache", type=Path, help="a folder that keeps the peers' slow results")


def in_fresh_process(function, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def measured(cache, function, name, method, *details):
    """`function(name, method, *details)`, from the cache for a peer. RuleGrove always runs."""
    keeps = cache is not None and not method.startswith("RuleGrove")
    key = "-".join(map(str, (function.__name__, name, method, *details)))
    if keeps and (cache / key).exists():
        return json.loads((cache / key).read_text(encoding="utf-8"))
    result = in_fresh_process(function, name, method, *details)
    if keeps:
        cache.mkdir(parents=True, exist_ok=True)
        (cache / key).write_text(json.dumps(result), encoding="utf-8")
    return result


def peak_megabytes():
    """Of this process. Linux only, and unlike getrusage it leaves out the parent's memory."""
    status = Path("/proc/self/status").read_text(encoding="utf-8")
    return int(status.split("VmHWM:")[1].split()[0]) / 1024


def print_markdown(headers, rows):
    for row in chain([headers, ["---"] * len(headers)], rows):
        print("| " + " | ".join(row) + " |", flush=True)
    print()
