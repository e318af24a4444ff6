"""The student's command, the author's command, and nbgrader's own commands."""

import csv
import os
import re
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import nbformat
import pytest
from click.testing import CliRunner

from shiftlearn.course.assignments import checking
from shiftlearn.course.assignments.notebooks import read_notebook
from shiftlearn.course.cli import main
from shiftlearn.course.sandbox.marking import Marking
from shiftlearn.course.sandbox.processes import Launcher, Limits

ROOT = Path(__file__).parents[3]


def shiftlearn(*arguments):
    return CliRunner().invoke(main, [str(argument) for argument in arguments])


@pytest.fixture
def course(tiny, tmp_path, monkeypatch):
    shutil.copytree(tiny.path.parents[1], tmp_path / "solutions")
    monkeypatch.chdir(tmp_path)
    assert shiftlearn("release").exit_code == 0
    return tmp_path


def check(draft):
    Path("renamed (1).ipynb").write_bytes(draft.bytes())
    return shiftlearn("check", "renamed (1).ipynb", "--exercises", "exercises")


def test_check_runs_the_visible_tests_only(course, draft):
    draft["centre"].source = "def centre(x):\n    return 2"
    run = check(draft)
    assert run.exit_code == 0 and "2 of 2 problems pass" in run.output


def test_check_names_a_shortcut_and_a_mistake(course, draft):
    draft["centre"].source = "def centre(x):\n    return np.mean(x)"
    draft["spread"].source = "def spread(x):\n    return max(x)"
    run = check(draft)
    assert run.exit_code == 1
    for text in ("uses numpy.mean", "return np.mean(x)", "Wrong on 1, 2, 3.", "Expected 2, got 3"):
        assert text in run.output


@pytest.mark.parametrize(
    ("content", "says"), [("{", "not valid JSON"), ('{"cells": []}', "not one of the course's")]
)
def test_check_refuses_other_files_in_one_line(tmp_path, content, says):
    (tmp_path / "a.ipynb").write_text(content)
    run = shiftlearn("check", tmp_path / "a.ipynb")
    assert run.exit_code == 1 and says in run.output and run.output.count("\n") == 1


def test_check_finds_a_bare_name_from_the_top_of_a_students_folder(course, draft):
    Path("assignments/tiny").mkdir(parents=True)
    Path("assignments/tiny/tiny.ipynb").write_bytes(draft.bytes())
    run = shiftlearn("check", "tiny.ipynb", "--exercises", "exercises")
    assert run.exit_code == 0 and "hidden tests" in run.output and "out of date" not in run.output
    assert "no file other.ipynb" in shiftlearn("check", "other.ipynb").output


def test_check_needs_no_nbgrader_and_can_be_piped_on_windows(course, draft):
    draft["centre"].source = "def centre(x):\n    raise ValueError('θ')"
    Path("a.ipynb").write_bytes(draft.bytes())
    code = (
        "import sys; sys.modules['nbgrader'] = None; from shiftlearn.course.cli import main; main()"
    )
    command = [sys.executable, "-c", code, "check", "a.ipynb", "--exercises", "exercises"]
    run = subprocess.run(
        command, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, capture_output=True
    )
    assert rb"ValueError: \u03b8" in run.stdout and b"1 of 2 problems" in run.stdout


@pytest.mark.parametrize("saved", [True, False])
def test_the_last_cell_says_when_an_answer_is_unsaved(draft, tmp_path, monkeypatch, capsys, saved):
    history = [draft["spread"].source, "def centre(x):\n    return 0"]
    history += [draft["centre"].source] * saved
    shell = SimpleNamespace(user_ns={}, history_manager=SimpleNamespace(input_hist_raw=history))
    monkeypatch.setitem(sys.modules, "IPython", SimpleNamespace(get_ipython=lambda: shell))
    monkeypatch.setattr(checking, "_check", lambda path: None)
    (path := tmp_path / "renamed.ipynb").write_bytes(draft.bytes())
    monkeypatch.setenv("JPY_SESSION_NAME", str(path))
    checking.check_notebook("tiny.ipynb")
    shown = capsys.readouterr()
    assert "renamed.ipynb" in shown.out and ("last ran for centre." in shown.err) != saved


def test_a_notebook_shows_a_mistake_without_our_traceback():
    code = "from shiftlearn.course.checks import *; expect_close(4, 2, 'Divide by n.')"
    shell = f"import IPython; IPython.InteractiveShell().run_cell({code!r}, store_history=False)"
    shown = subprocess.check_output([sys.executable, "-c", shell], text=True)
    assert re.sub(r"\x1b.*?m", "", shown).splitlines() == ["Divide by n.", "Expected 2, got 4"]


def test_marking_without_fork_as_on_macos_and_windows(tiny, draft):
    draft.within_centre("print('noise')\nhoard = [b'x' * 10**7 for _ in range(20)]\nwhile True: 0")
    launcher = Launcher(confined=False, limits=Limits(megabytes=100), fork=False)
    with closing(launcher):
        marks = Marking(launcher, tiny, read_notebook(draft.bytes())).result().marks
    assert [mark.message for mark in marks] == ["Your code ran out of memory.", ""]


def test_release_gives_the_same_bytes_each_time(course):
    assert shiftlearn("release", "tiny", "--out", "again").exit_code == 0
    first, second = (Path(out, "tiny/tiny.ipynb").read_bytes() for out in ("exercises", "again"))
    assert first == second
    assert not any(text in first for text in (b"x.sum()", b"secret_input", b"model answer"))


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["huge"], "no assignment huge"),
        (["--solutions", "nowhere"], "holds no assignment"),
        (["--out", "solutions"], "would overwrite the masters"),
    ],
)
def test_release_refuses_bad_arguments(course, arguments, says):
    run = shiftlearn("release", *arguments)
    assert run.exit_code == 1 and says in run.output


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        ("numpy.mean", "numpy.maen", "does not exist"),
        ("numpy.mean", "numpy.add", "cannot be watched"),
        ("### END HIDDEN TESTS", "", "must end with its hidden tests"),
        ("### END SOLUTION", "", "no end solution"),
        ('"grade_id": "spread-test"', '"grade_id": "centre-test"', "two cells have the id"),
    ],
)
def test_release_refuses_a_faulty_master(course, old, new, says):
    master = Path("solutions/tiny/tiny.ipynb")
    master.write_text(master.read_text().replace(old, new))
    run = shiftlearn("release")
    assert run.exit_code == 1 and says in run.output and "tiny.ipynb" in run.output


@pytest.mark.parametrize("content", ["", "[]", '{"nbformat": 4, "cells": [3]}'])
def test_release_names_a_master_that_is_no_notebook(course, content):
    Path("solutions/tiny/tiny.ipynb").write_text(content)
    run = shiftlearn("release")
    assert run.exit_code == 1 and "tiny.ipynb" in run.output and run.output.count("\n") == 1


def test_stock_nbgrader_works_with_our_config(course, draft):
    def nbgrader(*arguments):
        subprocess.run([sys.executable, "-m", "nbgrader", *arguments], check=True)

    shutil.copy(ROOT / "nbgrader_config.py", course)
    ours = nbformat.read("exercises/tiny/tiny.ipynb", as_version=4)
    nbgrader("generate_assignment", "tiny", "--force")
    assert nbformat.read("exercises/tiny/tiny.ipynb", as_version=4).cells == ours.cells[1:-1]

    draft["centre"].source = "def centre(x):\n    print(x[-1])\n    return 2"
    Path("submitted/ada/tiny").mkdir(parents=True)
    Path("submitted/ada/tiny/tiny.ipynb").write_bytes(draft.bytes())
    nbgrader("autograde", "tiny")
    nbgrader("generate_feedback", "tiny")
    nbgrader("export")

    [row] = csv.DictReader(Path("grades.csv").read_text().splitlines())
    assert (row["student_id"], row["score"], row["max_score"]) == ("ada", "3.0", "6.0")
    page = Path("feedback/ada/tiny/tiny.html").read_text("utf-8")
    assert "secret_input" in Path("autograded/ada/tiny/tiny.ipynb").read_text()
    assert "secret_input" not in page and "987654" not in page
    assert "Wrong on fresh numbers." in page


def test_a_reader_that_stops_early_gets_no_error_message(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "shiftlearn.course.cli", "release", "01-why-learning-fails"]
    with open(writer, "w") as closed:
        result = subprocess.run(
            [*command, "--out", tmp_path], cwd=ROOT, stdout=closed, stderr=subprocess.PIPE
        )
    assert list(tmp_path.rglob("*.ipynb")) and result.stderr == b""
