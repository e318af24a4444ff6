"""``shiftlearn exam``."""

from pathlib import Path

import click

from shiftlearn.course.commands.options import FOLDER, require_private, solutions_option


@click.command("exam")
@click.option("--seed", required=True, metavar="WORD", help="A private word that fixes the paper.")
@click.option("--out", required=True, type=FOLDER, help="Where paper.html and scheme.html go.")
@click.option("--chapters", metavar="LIST", help="Such as 1-5,8.  [default: a sample of all]")
@click.option("--sample", is_flag=True, help="Let some of the --chapters go without a question.")
@click.option("--minutes", type=int, default=90, show_default=True, help="The time allowed.")
@click.option("--omit", multiple=True, metavar="NAME", help="A question to leave out. Repeatable.")
@solutions_option
def command(
    seed: str,
    out: Path,
    chapters: str | None,
    sample: bool,
    minutes: int,
    omit: tuple[str, ...],
    solutions: Path,
) -> None:
    """Write a printable exam paper and its marking scheme.

    The seed chooses the questions, their numbers and their figures.
    """
    from shiftlearn.course.exams.printing import pages
    from shiftlearn.course.exams.selection import choose, in_chapters, load_bank, minutes_to_cover
    from shiftlearn.course.files import save

    require_private(seed, out, solutions)
    bank = load_bank(solutions / "exams")
    if unknown := set(omit) - {entry.name for entry in bank}:
        raise ValueError(f"no question {min(unknown)} to omit: a scheme lists its questions' names")
    asked = bank if chapters is None else in_chapters(bank, chapters)
    allowed = [entry for entry in asked if entry.name not in omit]
    paper = choose(allowed, minutes, seed)
    left_out = sorted({entry.chapter for entry in asked} - {entry.chapter for entry in paper})
    if left_out and chapters and not sample:
        if emptied := set(left_out) - {entry.chapter for entry in allowed}:
            raise ValueError(f"--omit leaves no question on chapter {min(emptied)}")
        raise ValueError(
            f"a question on each of these chapters takes {minutes_to_cover(allowed)} minutes: "
            "raise --minutes, name fewer --chapters, or give --sample to leave some out"
        )

    files = {out / name: page for name, page in pages(paper, seed, minutes).items()}
    if any(path.exists() and path.read_text("utf-8") != page for path, page in files.items()):
        raise ValueError(f"{out} holds a different exam: remove it, or choose another --out")
    for path, page in files.items():
        save(path, page)

    for number, entry in enumerate(paper, 1):
        click.echo(f"{number:2}. {entry.name} ({entry.kind}, {entry.minutes} minutes)")
    filled = sum(entry.minutes for entry in paper)
    click.echo(f"Wrote paper.html and scheme.html to {out}, for {filled} of the {minutes} minutes.")
    if left_out:
        click.echo(
            f"The paper is a sample. It leaves out chapters {', '.join(map(str, left_out))}."
        )
