"""Write the zip that Gradescope builds an autograder from."""

import json
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from shiftlearn.course.assignments.release import student_copy
from shiftlearn.course.files import as_zip, save
from shiftlearn.course.material import PACKAGE, contents

SCRIPTS = ("setup.sh", "run_autograder")


def write_archive(master: Path, seeds: dict[str, str], seconds: float, out: Path) -> None:
    """The zip holds this very package, and pins its dependencies to the versions installed here."""
    files = {
        "master.ipynb": master.read_bytes(),
        "exercise.ipynb": student_copy(master),
        "settings.json": json.dumps({"seeds": seeds, "seconds": seconds}).encode(),
        "python-version": "{}.{}".format(*sys.version_info).encode(),
        "requirements.txt": "\n".join(_requirements()).encode(),
    }
    for name in SCRIPTS:  # read as text, since a checkout on Windows may change the line ends
        files[name] = Path(__file__).with_name(name).read_text().encode()
    files |= {f"shiftlearn/{name}": data for name, data in contents(PACKAGE).items()}
    save(out, as_zip(files, programs=SCRIPTS))


def _requirements() -> Iterator[str]:
    for requirement in metadata.requires("shiftlearn") or []:
        if "extra ==" not in requirement:
            name = re.split(r"[^\w.-]", requirement)[0]
            with suppress(metadata.PackageNotFoundError):  # Linux's own, on another system
                requirement = f"{name}=={metadata.version(name)}"
            yield requirement
