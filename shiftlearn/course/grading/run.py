"""Mark the submissions that count: run what is new or changed, and save each result at once."""

from collections.abc import Collection
from contextlib import closing
from hashlib import sha256

from nbformat import NotebookNode, v4
from tqdm import tqdm

from shiftlearn.course.assignments.notebooks import Assignment, read_notebook
from shiftlearn.course.files import save
from shiftlearn.course.grading.formgrader import graded_notebook, write_source
from shiftlearn.course.grading.gradebook import Gradebook
from shiftlearn.course.grading.project import Key, is_project
from shiftlearn.course.grading.term import Submission
from shiftlearn.course.material import library_digest
from shiftlearn.course.sandbox.marking import Marking
from shiftlearn.course.sandbox.processes import Launcher
from shiftlearn.course.sandbox.results import Result
from shiftlearn.course.sandbox.runner import fair_seeds, mark_all


def grade_class(
    book: Gradebook,
    assignments: dict[str, Assignment],
    now: Collection[str],
    launcher: Launcher,
    workers: int | None,
    regrade: bool,
) -> int:
    """Bring the gradebook up to date, and return how many notebooks had to be run.

    The whole class is kept current in the assignments that are graded ``now``, whoever is in the
    download. Other assignments are left alone, unless an interruption left work in them unmarked.
    """
    term, seed = book.term, book.term.settings.get("seed", "")
    unmarked = {s.assignment for s in term.counted() if not s.result and not s.unreadable}
    masters = {name: assignments[name] for name in sorted({*now, *unmarked} & set(assignments))}
    settings = repr((seed, launcher.limits, launcher.confined, library_digest())).encode()
    current = {
        name: sha256(m.path.read_bytes() + settings).hexdigest() for name, m in masters.items()
    }
    keys = {name: Key(master) for name, master in masters.items() if is_project(master)}
    pending = [
        work
        for work in term.counted()
        if work.assignment in masters and not work.unreadable and (book.out / work.kept).is_file()
        if regrade
        or not work.result
        or work.fingerprint != current[work.assignment]
        or work.assignment in keys  # who has which case may have changed, and no code is run
    ]

    # Nothing is saved, not even the seed, until the masters have passed their own tests.
    to_run = sorted({work.assignment for work in pending} - set(keys))
    seeds = {name: fair_seeds(launcher, masters[name], seed) for name in to_run}
    for master in masters.values():
        book.register(master)
        write_source(master, book.out)
    book.save()

    def read(work: Submission) -> NotebookNode:
        return read_notebook((book.out / work.kept).read_bytes())

    def mark(work: Submission) -> Result:
        name = work.assignment
        if name in keys:
            return keys[name].mark(term.students[work.student], read(work))
        return Marking(launcher, masters[name], read(work), seeds[name]).result()

    with closing(mark_all(mark, pending, workers)) as results:
        for work, result in tqdm(
            results, "Grading", len(pending), unit="notebook", mininterval=1, disable=not pending
        ):
            shown = graded_notebook(masters[work.assignment], read(work), result)
            save(book.out / work.graded_copy, v4.writes(shown))
            # A time-out may be the machine's fault, so it is tried again in the next run.
            book.save_marks(work, result, "" if result.timed_out else current[work.assignment])
    return len(pending)
