"""RuleGrove: opens the window, or runs a command."""

import gc
import signal
import sys
import warnings
from pathlib import Path
from typing import Any

OBJECTS_BETWEEN_COLLECTIONS = 300_000  # With Python's 700, loading the libraries is a fifth slower.


def main() -> int:
    if not sys.warnoptions:
        # Libraries' warnings are for programmers. No filter would do: scikit-learn's threads race
        # over the list of filters, and then warn about that.
        warnings.showwarning = lambda *_, **__: None
    arguments = sys.argv[1:]
    if arguments == ["--readstat-process"]:
        from rulegrove.services.data.reading.files.readstat_process import serve

        return serve()
    if arguments[:1] == ["self-test"]:
        from rulegrove.gui.self_test.command import run_self_test

        return run_self_test(arguments[1:])

    from rulegrove.services.cli.parser import opens_window, run_command

    if not opens_window(arguments):
        # Like Ctrl+C, so that a command which a scheduler ends removes its unfinished files.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
        status = run_command(arguments, _to_pdf)
        gc.freeze()  # Or Python would search all the libraries for garbage as it ends.
        return status

    from rulegrove.gui.application import run_window

    return run_window(Path(arguments[0]) if arguments else None)


def _to_pdf(html: str, progress: Any) -> bytes:
    """For the report command. Qt loads only if it is called."""
    from rulegrove.gui.report_pdf import pdf_without_window

    return pdf_without_window(html, progress)


if __name__ == "__main__":
    sys.exit(main())
