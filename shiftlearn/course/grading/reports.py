"""Write the tables of marks, the feedback pages and the class summary."""

import hashlib
import json
from collections import Counter, defaultdict
from pathlib import Path
from statistics import mean, median
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from shiftlearn.course.files import as_csv, save
from shiftlearn.course.grading.groups import lacks_groups
from shiftlearn.course.grading.markup import render
from shiftlearn.course.grading.term import Grade, Student, Submission, Term, number
from shiftlearn.course.material import library_digest

# One row of the term's table: a student, their work or why there is none, and their total.
TermRow = tuple[Student, list[Submission | str], str]


def as_text(value: str) -> str:
    """Stop a spreadsheet from reading a cell as a formula."""
    return f"'{value}" if value.lstrip().startswith(("=", "+", "-", "@")) else value


def colour_code(code: str, failed: list[str]) -> Markup:
    """The student's code, escaped and coloured, with the lines that failed picked out."""
    lines = [i for i, line in enumerate(code.split("\n"), 1) if line.strip() in set(failed) - {""}]
    formatter = HtmlFormatter(hl_lines=lines)
    return Markup(highlight(code, PythonLexer(stripnl=False), formatter))


PAGES = Environment(
    loader=PackageLoader("shiftlearn.course.grading"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
PAGES.filters.update(number=number, colour_code=colour_code, markdown=render)


def shown_score(work: Submission | str) -> str:
    return "" if isinstance(work, str) or work.score is None else number(work.score)


def write_feedback(term: Term, marks: list[Submission], out: Path) -> None:
    """Each page ends with a digest of what it was made from, so that a run skips the unchanged."""
    library = library_digest()
    for work in marks:
        about = term.name(work.student), term.titles[work.assignment], library
        stamp = f"<!-- {hashlib.sha256(ascii((work, about)).encode()).hexdigest()} -->"
        if not (path := out / work.page).exists() or not path.read_bytes().endswith(stamp.encode()):
            save(path, PAGES.get_template("feedback.html").render(term=term, work=work) + stamp)


def write_reports(term: Term, marks: list[Submission], out: Path) -> None:
    write_feedback(term, marks, out)
    table = [["student", "assignment", "score", "max_score", "status"]]
    for work in marks:
        names = as_text(work.student), as_text(work.assignment)
        table.append([*names, shown_score(work), number(term.points(work.assignment)), work.status])
    save(out / "grades.csv", as_csv(table))

    assignments = sorted({work.assignment for work in marks if term.points(work.assignment)})
    rows = term_rows(term, marks, assignments)
    table = [["student", "name", *map(as_text, assignments), "total"]]
    for student, cells, total in rows:
        names = as_text(student.label), as_text(student.name)
        table.append([*names, *map(shown_score, cells), total])
    save(out / "term.csv", as_csv(table))

    sections = [
        summarise([work for work in marks if work.assignment == name], term)
        | {"missing": [student for student, cells, _ in rows if cells[i] == "missing"]}
        for i, name in enumerate(assignments)
    ]
    summary = PAGES.get_template("summary.html")
    save(out / "summary.html", summary.render(term=term, rows=rows, sections=sections))


def term_rows(term: Term, marks: list[Submission], assignments: list[str]) -> list[TermRow]:
    work = {(each.student, each.assignment): each for each in marks}
    absent = {name: "group" if lacks_groups(term, name) else "missing" for name in assignments}
    rows = []
    for student in term.people():
        cells: list[Submission | str] = [
            work.get((term.author(student, name).label, name), absent[name]) for name in assignments
        ]
        if student.name or student.submissions or student.groups:
            total = sum(cell.score or 0 for cell in cells if isinstance(cell, Submission))
            rows.append((student, cells, "" if "group" in cells else number(total)))
    return rows


def summarise(marks: list[Submission], term: Term) -> dict[str, Any]:
    """What the summary shows of one assignment."""
    marks = sorted(marks, key=lambda work: term.name(work.student).casefold())
    by_problem: dict[str, list[Grade]] = defaultdict(list)
    mistakes: Counter[tuple[str, str]] = Counter()
    for grade in (grade for work in marks for grade in work.grades):
        by_problem[grade.problem.id].append(grade)
        if grade.answer:
            # The first line names the mistake; the rest gives this student's values.
            messages = [mark.message.partition("\n")[0] for mark in grade.failures]
            mistakes.update((grade.problem.title, text) for text in dict.fromkeys(messages))
    scores = [work.score for work in marks if work.score is not None]
    return {
        "name": marks[0].assignment,
        "marks": marks,
        "median": median(scores) if scores else None,
        "problems": [
            (group[0].problem, mean(g.score for g in group), Counter(g.state for g in group))
            for group in by_problem.values()
        ],
        "mistakes": mistakes.most_common(10),
        "attention": [work for work in marks if work.flags or work.score is None or work.blank],
    }


def tally(marks: list[Submission], ran: int) -> str:
    counts = {
        "awaiting a manual mark": sum(work.awaiting for work in marks),
        "flagged": sum(bool(work.flags) for work in marks),
        "unreadable": sum(work.score is None for work in marks),
    }
    open_ends = "".join(f", {count} {label}" for label, count in counts.items() if count)
    return f"{len(marks)} handed in, {ran} run now{open_ends}."


def remember(term: Term, marks: list[Submission]) -> None:
    """Note the marks as they were reported, for the next run's `changes`."""
    reported = [(work.student, work.assignment, shown_score(work)) for work in marks]
    term.settings["reported"] = json.dumps(reported)


def changes(term: Term, marks: list[Submission]) -> list[str]:
    """The marks that differ from those of the last run that reached its end."""
    scores = {(work.student, work.assignment): shown_score(work) for work in marks}
    lines = []
    for label, assignment, old in json.loads(term.settings.get("reported", "[]")):
        student = term.by_key[f"label:{label}"]
        if old and (new := scores.get((student.label, assignment), "")) != old:
            lines.append(f"  {term.name(student.label)}, {assignment}: {old} -> {new or 'no mark'}")
    return ["Marks that changed:", *lines] if lines else []
