"""How long the real window takes for the main job, and the longest that it fails to answer."""

import gzip
import os
import tempfile
import time
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtWidgets import QApplication

from rulegrove.gui.application import create_application, keep_settings_in_user_folder
from rulegrove.gui.main_window import MainWindow
from rulegrove.gui.page_list import PageId
from tests.data_files import DATA
from tests.gui.gestures import choose

CALM_LOOKS = 3  # A page is filled and painted in later turns of the event loop.


def pause(seconds):
    loop = QEventLoop()
    timer = QTimer(singleShot=True, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(loop.quit)
    timer.start(round(1000 * seconds))
    loop.exec()


def wait_for_calm(session):
    calm_looks = 0
    while calm_looks < CALM_LOOKS:
        start = time.perf_counter()
        pause(0.005)
        is_calm = session.is_at_rest and time.perf_counter() - start < 0.015
        calm_looks = calm_looks + 1 if is_calm else 0


def clocks():
    return time.perf_counter(), time.thread_time()


@contextmanager
def timed(name, session):
    """Times the block and all the work that it sets off. Other programs add little to CPU time."""
    beats = [clocks()]
    heart = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
    heart.timeout.connect(lambda: beats.append(clocks()))
    heart.start()
    yield
    wait_for_calm(session)
    beats.append(clocks())
    heart.stop()
    whole, (longest, cpu) = beats[-1][0] - beats[0][0], 1000 * np.diff(beats, axis=0).max(axis=0)
    print(f"{name:<52} {whole:6.2f} s   longest pause {longest:5.0f} ms, by CPU {cpu:5.0f} ms")


def open_with_outcome(window, path, target):
    """Through the import preview, and then the chooser of the outcome."""

    def accept_preview():
        if (dialog := QApplication.activeModalWidget()) and window.session.is_at_rest:
            dialog.open_button.click()

    window.session.mark_saved(window.session.project, path)  # So that nothing is asked.
    reader = QTimer(interval=100)
    reader.timeout.connect(accept_preview)
    reader.start()
    window.files.open_any(path)
    reader.stop()
    wait_for_calm(window.session)
    choose(window.workspace.page(PageId.DATA).outcome.target, target)


def measure(window, folder):
    session = window.session
    with timed("Loading the libraries behind the start page", session):
        window.show()
    with timed("Try the sample", session):
        window.start_page.sample_button.click()
    with timed("Build rules", session):
        session.build_requested.emit()
    for page in PageId:
        if page not in (PageId.DATA, PageId.RULES):  # The two steps above were their first visits.
            with timed(f"First visit to {page}", session):
                window.workspace.navigation.choose(page)

    lending = DATA / "credit" / "lending_club_2007_2011.csv.gz"
    header, _, rows = gzip.decompress(lending.read_bytes()).partition(b"\n")
    (folder / "longer.csv").write_bytes(header + b"\n" + rows * 10)
    for name, path in (("", lending), (", ten times the rows", folder / "longer.csv")):
        with timed(f"Open and profile Lending Club{name}", session):
            open_with_outcome(window, path, "loan_status")

    credit = DATA / "credit" / "give_me_some_credit.csv.gz"
    with timed("Open and profile Give Me Some Credit", session):
        open_with_outcome(window, credit, "SeriousDlqin2yrs")
    unbuilt, start = session.project, time.perf_counter()
    with timed("Build rules", session):
        session.build_requested.emit()
    whole = time.perf_counter() - start
    with timed("Choose another rule set", session):
        window.workspace.page("Rules").choose(2)
    with timed("Save", session):
        window.files.save_to(folder / "saved.grove")
    for share in (0.1, 0.3, 0.5, 0.7, 0.8):
        session.start(replace(unbuilt))
        session.build_requested.emit()
        pause(share * whole)
        with timed(f"Cancel at: {window.status.text.text()}"[:52], session):
            window.status.cancel()


def main():
    with tempfile.TemporaryDirectory() as folder:
        os.environ["RULEGROVE_HOME"] = folder
        create_application()
        keep_settings_in_user_folder()
        window = MainWindow()
        measure(window, Path(folder))
        window.close_unasked()


if __name__ == "__main__":
    main()
