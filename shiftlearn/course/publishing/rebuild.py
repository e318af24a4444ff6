"""A Sphinx extension that decides which pages to run again.

Sphinx reruns a page when its own file changes. Here a page is also rerun when the library
changes, and when it last gave a warning, which would otherwise vanish from the next build.
The site and the PDF share one run.
"""

import logging
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util.logging import WarningSuppressor

from shiftlearn.course.material import library_digest


def _suspects(app: Sphinx) -> Path:
    """The file that lists the pages read since the last build without a warning."""
    return Path(app.doctreedir) / "suspects.txt"


def _recall(app: Sphinx, *_: Any) -> list[str]:
    path = _suspects(app)
    return path.read_text("utf-8").splitlines() if path.exists() else []


def _note(app: Sphinx, _env: Any, pages: list[str]) -> None:
    _suspects(app).write_text("\n".join(pages), "utf-8")


def _unwritten(app: Sphinx, env: BuildEnvironment) -> list[str]:
    """The pages that were run for the PDF after the site last wrote them."""
    written = {page: Path(app.outdir) / f"{page}.html" for page in env.all_docs}
    return [
        page
        for page, path in written.items()
        if path.exists() and path.stat().st_mtime_ns < 1000 * env.all_docs[page]
    ]


class _Witness(logging.Handler):
    """Hears Sphinx's warnings, and clears the suspects after a build that had none."""

    warned = False

    def emit(self, record: logging.LogRecord) -> None:
        self.warned = True

    def clear(self, app: Sphinx, error: Exception | None) -> None:
        if error is None and not self.warned:
            _suspects(app).unlink(missing_ok=True)


def setup(app: Sphinx) -> dict[str, bool]:
    app.add_config_value("library_digest", library_digest(), "env")
    app.connect("env-get-outdated", _recall)
    app.connect("env-before-read-docs", _note)
    app.connect("env-updated", _unwritten)
    witness = _Witness(logging.WARNING)
    witness.addFilter(WarningSuppressor(app))
    logging.getLogger("sphinx").addHandler(witness)
    app.connect("build-finished", witness.clear, priority=800)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
