import io
import sys

import pytest

from rulegrove.services.cli.parser import run_command
from tests.data_files import GERMAN


class Screen(io.StringIO):
    is_terminal = True

    def isatty(self):
        return self.is_terminal

    def lines(self):
        """As they look once every carriage return has done its work."""
        for written in self.getvalue().split("\n"):
            line = ""
            for part in written.split("\r"):
                line = part + line[len(part) :]
            yield line.rstrip()


@pytest.fixture
def inspected(monkeypatch):
    def run(path, is_terminal):
        screen = Screen()
        screen.is_terminal = is_terminal
        monkeypatch.setenv("COLUMNS", "200")
        monkeypatch.setattr(sys, "stdout", screen)
        monkeypatch.setattr(sys, "stderr", screen)
        run_command(["inspect", str(path)])
        return screen

    return run


@pytest.mark.parametrize("path", [GERMAN, GERMAN.with_name("absent.csv")])
def test_a_terminal_sees_progress_that_leaves_no_trace_and_a_pipe_sees_none(inspected, path):
    terminal, pipe = inspected(path, True), inspected(path, False)
    assert f"\rOpening {path.name}" in terminal.getvalue() and "\r" not in pipe.getvalue()
    assert list(terminal.lines()) == list(pipe.lines())
