"""Write ``feedback.zip``, named so that Canvas or Moodle hands each file to its student."""

import json
import re
import textwrap
from pathlib import Path, PurePosixPath

from shiftlearn.course.files import as_zip, save
from shiftlearn.course.grading.enrolment import known_names
from shiftlearn.course.grading.owners import MOODLE, canvas_name
from shiftlearn.course.grading.term import Grade, Submission, Term, latest, number


def write_feedback_zip(term: Term, marks: list[Submission], out: Path) -> list[str]:
    """Returns the students whose feedback cannot go back this way."""
    files, left_out, known = {}, [], known_names(term, None)
    for work in marks:
        # Canvas accepts only the name of the upload that it now holds.
        handed_in = term.students[work.student].handed_in(work.assignment)
        upload = latest([each for each in handed_in if each.source in ("canvas", "moodle")])
        if (match := MOODLE.search(upload.file)) and match["id"]:
            prefix = match[0].lstrip("/.~")  # Moodle skips a name that begins with . or ~
            files[f"{prefix}file_{work.assignment}-feedback.html"] = (out / work.page).read_bytes()
        elif upload.attachment and ".ipynb" in upload.name.lower():
            # The student gets it under the name of their own upload, so it is a notebook.
            files[for_canvas(upload.name, known)] = feedback_notebook(term, work).encode()
        else:
            left_out.append(term.name(work.student))
    save(out / "feedback.zip", as_zip(files))
    return left_out


def for_canvas(upload: str, known: set[str]) -> str:
    """Canvas takes a name's first number for the user's id, so that of ``group_1`` is disguised."""
    end = match.end("name") if (match := canvas_name(upload, known)) else 0
    owner = re.sub(r"(?<![^_])(?=\d)", "no", upload[:end])
    return f"{PurePosixPath(owner + upload[end:]).stem.lstrip('.')}_feedback.ipynb"


def feedback_notebook(term: Term, work: Submission) -> str:
    """The feedback page as a notebook. It has text cells only, so nothing in it can be run."""
    parts = [f"# {term.titles[work.assignment]}", f"Feedback for {inert(term.name(work.student))}."]
    if work.score is None:
        parts += ["**This submission could not be graded.**", fenced(work.unreadable)]
        parts.append("It has no mark yet. Ask your instructor how to hand it in again.")
    else:
        total = f"{number(work.score)} / {number(term.points(work.assignment))}"
        parts.append(f"**{total}** marks{' so far' * work.awaiting}.")
        parts += map(inert, work.notices)
        rows = [f"| {grade.problem.title} | {fraction(grade)} |" for grade in work.grades]
        parts.append("\n".join(["| Problem | Marks |", "|:--|--:|", *rows]))
    texts = ["\n\n".join(parts), *(text for grade in work.grades for text in problem_cells(grade))]
    cells = [
        {"cell_type": "markdown", "id": f"feedback-{i}", "metadata": {}, "source": text}
        for i, text in enumerate(texts)
    ]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook = {"nbformat": 4, "nbformat_minor": 5, "metadata": {"kernelspec": kernel}}
    return json.dumps(notebook | {"cells": cells}, indent=1)


def problem_cells(grade: Grade) -> list[str]:
    parts = [f"## {grade.problem.title} ({fraction(grade)})"]
    if not grade.answer:
        parts.append("No answer was found: the answer cell was left as it came, or deleted.")
    elif grade.awaiting:
        parts.append("Your written answer is awaiting a mark.")
    elif not grade.problem.written:
        for message, line in dict.fromkeys((mark.message, mark.line) for mark in grade.failures):
            parts.append(fenced(message))
            parts += ["The line of yours that failed:", fenced(line, "python")] * bool(line)
        parts += ["Your code passed every test."] * (not grade.failures)
        parts += ["Your instructor set this mark by hand."] * grade.by_hand
        parts += ["Your code:", fenced(grade.answer, "python")]
    cells = ["\n\n".join(parts)]
    if grade.answer and grade.problem.written:
        cells.append(textwrap.indent(inert(grade.answer), "> ", lambda line: True))
    if grade.comment:
        cells.append(f"**From your instructor**\n\n{inert(grade.comment)}")
    return cells


def fraction(grade: Grade) -> str:
    return f"{'–' if grade.awaiting else number(grade.score)} / {number(grade.problem.points)}"


def inert(markdown: str) -> str:
    """Markdown with its tags and images broken by a space, which mathematics ignores."""
    return re.sub(r"<(?=[A-Za-z/!?])|!(?=\[)", r"\g<0> ", markdown)


def fenced(text: str, language: str = "text") -> str:
    fence = "`" * (3 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}{language}\n{text}\n{fence}"
