"""``shiftlearn check``."""

from contextlib import closing
from pathlib import Path
from textwrap import fill

import click

from shiftlearn.course.material import material_root

OUT_OF_DATE = (
    "This notebook is out of date, or else the installed course is, whose tests were used."
)


@click.command("check")
@click.argument("notebook", type=click.Path(dir_okay=False, path_type=Path))
@click.option(
    "--exercises",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The released assignments, if your instructor's differ from the package's.",
)
def command(notebook: Path, exercises: Path | None) -> None:
    """Run the visible tests on your NOTEBOOK, as the grader will.

    Save the notebook first. Reports each problem, and any shortcut that it rules out. Exits with
    1 if a problem fails. The grader also runs hidden tests, on other inputs.
    """
    notebook = _find(notebook)
    from shiftlearn.course.sandbox.processes import Launcher, Limits

    launcher = click.get_current_context().with_resource(closing(Launcher(False, Limits())))
    from shiftlearn.course.assignments.editions import HOW_TO_UPDATE
    from shiftlearn.course.assignments.notebooks import load_assignments, read_notebook, recognise
    from shiftlearn.course.sandbox.marking import Marking

    try:
        submission = read_notebook(notebook.read_bytes())
    except ValueError as error:
        raise ValueError(f"cannot read {notebook}: {error}") from error
    assignment = recognise(submission, load_assignments(exercises or material_root() / "exercises"))
    if assignment is None:
        raise ValueError(f"{notebook} is not one of the course's assignments")

    click.secho(assignment.title, bold=True)
    result = Marking(launcher, assignment, submission).result()
    passed = []
    for problem in assignment.problems:
        if not result.answers[problem.id]:
            _show("todo", problem.title, "Not answered.")
        elif problem.written:
            _show("done", problem.title, "Your instructor marks this.")
        else:
            advice = result.advice(problem.id)
            _show("FAIL" if advice else "pass", problem.title, advice)
        if not problem.written:
            passed.append(not result.advice(problem.id))
    for flag in result.flags:
        click.secho(f"Your instructor would be told: {flag}", fg="yellow")
    click.echo(f"{sum(passed)} of {len(passed)} problems pass their visible tests.")
    click.echo("Your mark also depends on hidden tests, which try other inputs.")
    if result.out_of_date:
        click.secho(_wrapped(f"{OUT_OF_DATE} {HOW_TO_UPDATE}"), fg="yellow")
    raise SystemExit(0 if all(passed) else 1)


def _find(notebook: Path) -> Path:
    """JupyterLab's terminal opens at the top of a student's folder, so a bare name is enough."""
    for path in notebook, Path("assignments", notebook.stem, notebook):
        if path.is_file():
            return path
    raise click.UsageError(f"there is no file {notebook}")


def _show(status: str, title: str, note: str) -> None:
    colour = {"FAIL": "red", "todo": "yellow"}.get(status, "green")
    click.echo(f"  {click.style(status, fg=colour)}  {title}")
    for line in note.splitlines():
        click.echo(_wrapped(line, " " * 8))


def _wrapped(text: str, margin: str = "") -> str:
    """A notebook would break a long line in the middle of a word."""
    return fill(text, 90, initial_indent=margin, subsequent_indent=margin, break_on_hyphens=False)
