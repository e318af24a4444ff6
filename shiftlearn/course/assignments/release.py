"""Make the students' copies from the masters, with nbgrader's own steps."""

from pathlib import Path

import nbformat

from shiftlearn.course.assignments.frame import check_cell, setup_cell
from shiftlearn.course.assignments.notebooks import apply, load_assignment, role, split_test
from shiftlearn.course.files import save
from shiftlearn.course.sandbox.rules import Names


def student_copy(master: Path) -> bytes:
    """The notebook without answers or hidden tests. The same master gives the same bytes."""
    assignment = load_assignment(master)
    notebook = assignment.notebook
    try:
        for problem in assignment.problems:
            Names([*problem.ruled_out, *problem.allowed])
        for cell in (cell for cell in notebook.cells if role(cell) in ("given", "test")):
            visible, hidden = split_test(cell.source)
            if hidden and not hidden.rstrip().endswith("END HIDDEN TESTS"):
                raise ValueError(f"the cell {cell.id} must end with its hidden tests")
            for part in (visible, hidden):
                compile(part, f"the cell {cell.id}", "exec")
        apply(notebook, "ClearHiddenTests", "ClearMarkScheme")
        apply(notebook, "ComputeChecksums", "CheckCellMetadata")
    except (ValueError, RuntimeError, SyntaxError, nbformat.ValidationError) as error:
        raise ValueError(f"{master}: {error}") from error
    notebook.metadata.issued_cells = " ".join(assignment.edition)
    notebook.cells = [setup_cell(), *notebook.cells, check_cell(assignment.name)]
    return f"{nbformat.writes(notebook)}\n".encode()


def release(master: Path, exercises: Path) -> Path:
    """Write the student copy of one master under ``exercises``, and return its path."""
    copy = exercises / master.parent.name / master.name
    if copy.resolve() == master.resolve():
        raise ValueError(f"releasing into {exercises} would overwrite the masters")
    return save(copy, student_copy(master))
