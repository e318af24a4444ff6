"""``shiftlearn grade``."""

from contextlib import closing
from pathlib import Path
from typing import Any

import click

from shiftlearn.course.commands.options import (
    FILE,
    FOLDER,
    POSITIVE,
    solutions_option,
    timeout_option,
)


@click.command("grade")
@click.argument("submissions", type=click.Path(exists=True, path_type=Path))
@click.option("--out", required=True, type=FOLDER, help="One folder for the whole term's marks.")
@solutions_option
@click.option("--roster", type=FILE, help="A Canvas gradebook or Moodle worksheet, to fill in.")
@click.option("--column", help="The title of the Canvas column to fill.")
@click.option("--groups", type=FILE, help="Canvas's export of the group set that handed in.")
@click.option("--assignment", help="What the download was handed in for, if that is in doubt.")
@click.option("--student", help="Whose notebook it is, when SUBMISSIONS is one notebook.")
@click.option(
    "--seed",
    envvar="SHIFTLEARN_SEED",
    show_envvar=True,
    help="A word that changes the hidden inputs. The --out folder remembers it.",
)
@timeout_option
@click.option("--memory", type=POSITIVE, default=2048, show_default=True, help="MB a process.")
@click.option("--jobs", type=POSITIVE, help="Notebooks run at once.  [default: one a core]")
@click.option("--regrade", is_flag=True, help="Run even the notebooks that have not changed.")
@click.option("--unconfined", is_flag=True, help="Let students' code use your files and network.")
def command(
    submissions: Path,
    roster: Path | None,
    timeout: int,
    memory: int,
    unconfined: bool,
    **options: Any,
) -> None:
    """Grade a class, and write its marks and feedback.

    SUBMISSIONS is a bulk download from Canvas or Moodle, a folder of STUDENT/ASSIGNMENT/*.ipynb,
    or one notebook. Writes grades.csv, term.csv, summary.html, feedback/ and nbgrader's
    gradebook.db, and upload.csv if there is a --roster.

    Run the same command again after an interruption, a resubmission or marking by hand. Only new
    and changed notebooks are run, and manual marks and comments are kept.
    """
    from shiftlearn.course.grading.downloads import is_notebook, open_download
    from shiftlearn.course.sandbox.processes import Launcher, Limits

    if options["column"] and not roster:
        raise ValueError("--column names a column of the --roster, and none was given")
    if options["student"] and not is_notebook(submissions):
        raise ValueError("--student says whose one notebook is, and SUBMISSIONS is no notebook")
    if options["out"].resolve().is_relative_to(submissions.resolve()):
        raise ValueError("--out must lie outside the submissions, or it would be graded next time")

    limits = Limits(timeout, memory)
    with open_download(submissions) as files, closing(Launcher(not unconfined, limits)) as launcher:
        # These are slow to import, and meanwhile the launcher loads the workers' libraries.
        from shiftlearn.course.grading.roster import Roster
        from shiftlearn.course.grading.sitting import Sitting

        sitting = Sitting(submissions, roster=Roster(roster) if roster else None, **options)
        try:
            for line in sitting.grade(files, launcher):
                click.echo(line)
        except KeyboardInterrupt:
            raise InterruptedError("Interrupted. Run the same command to carry on") from None
