"""A student's folder: the assignments, and the chapters as notebooks."""

import itertools
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbformat.sign import NotebookNotary
from pybtex.database import parse_file

from shiftlearn.course.assignments.corrections import carry_over
from shiftlearn.course.assignments.editions import digests, issued, our_cells
from shiftlearn.course.assignments.frame import setup_cell
from shiftlearn.course.assignments.notebooks import load_assignment, master_paths, read_notebook
from shiftlearn.course.files import save
from shiftlearn.course.publishing.chapters import APPENDICES, chapter_notebook, notebook_name


def notebooks(root: Path, address: str = "") -> Iterator[tuple[Path, Path, NotebookNode]]:
    """Each notebook, after the file that it is made from and its place in a student's folder."""
    for path in master_paths(root / "exercises"):
        notebook = nbformat.read(path, as_version=4)
        notebook.cells[0] = setup_cell(address) if issued(notebook) else notebook.cells[0]
        yield path, Path("assignments", path.stem, path.name), notebook
    references = parse_file(root / "book" / "references.bib")
    for path in sorted(root.glob("book/*.md")):
        if path.stem in APPENDICES or path.name[0].isdigit():
            notebook = chapter_notebook(path, references, address)
            yield path, Path("chapters", notebook_name(path.stem)), notebook


def fill_workspace(root: Path, folder: Path) -> Iterator[tuple[str, str]]:
    """Bring ``folder`` up to date. Yields what became of each notebook, and any note on it."""
    for source, place, fresh in notebooks(root):
        path = folder / place
        if not path.exists() and (former := path.with_stem(source.stem)).is_file():
            former.rename(path)  # version 0.1.0 gave a chapter its assignment's name
        if path.exists():
            yield _update(path, fresh, source)
        else:
            _write(fresh, path)
            yield "added", ""


def _update(path: Path, fresh: NotebookNode, source: Path) -> tuple[str, str]:
    try:
        old = read_notebook(path.read_bytes())
    except ValueError as error:
        return "left alone", f"{path} cannot be read: {error}. Move it away to get a fresh copy."
    if issued(old) == issued(fresh):
        return "up to date", ""
    is_assignment = source.suffix == ".ipynb"
    ours = our_cells(old, f"{'assignments' if is_assignment else 'chapters'}/{source.stem}")
    if set(digests(cell for cell in old.cells if cell.source.strip())) <= ours:
        _write(fresh, path)
        return "refreshed", ""
    merged = carry_over(old, fresh, ours, load_assignment(source) if is_assignment else None)
    names = (path.with_stem(f"{path.stem}-old-{number}") for number in itertools.count(1))
    backup = shutil.copy2(path, next(name for name in names if not name.exists()))
    _write(merged, path)
    return "corrected", f"{path} has your work in it. The old file is {Path(backup).name}."


def _write(notebook: NotebookNode, path: Path) -> None:
    """Write a notebook, and tell Jupyter to trust its outputs, which are all ours."""
    save(path, f"{nbformat.writes(notebook)}\n")
    with suppress(OSError), NotebookNotary() as notary:
        notary.sign(notebook)
