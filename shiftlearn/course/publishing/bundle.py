"""All that an instructor posts: a wheel, the notebooks, and a page that says how to begin."""

import hashlib
import re
from base64 import urlsafe_b64encode
from importlib import metadata
from pathlib import Path

import nbformat
from jinja2 import Environment, PackageLoader

from shiftlearn.course.files import as_zip, save
from shiftlearn.course.material import PACKAGE, contents
from shiftlearn.course.publishing.workspace import notebooks

# What pyproject.toml adds to a wheel, beside the package. A test holds the two together.
MATERIAL = ("_config.yml", "_toc.yml", "book/**/*", "docs/**/*", "exercises/*/*.ipynb")
LAB_SETTINGS = "data/etc/jupyter/labconfig/page_config.d/shiftlearn.json"
WHEEL = b"Wheel-Version: 1.0\nGenerator: shiftlearn\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


def write_bundle(root: Path, out: Path, address: str = "") -> Path:
    """Write the material of ``root`` to ``out``, to be posted at ``address``. Gives the wheel."""
    made = list(notebooks(root, address))
    for _, place, notebook in made:
        save(out / place, f"{nbformat.writes(notebook)}\n")
    wheel = write_wheel(root, out)
    for earlier in set(out.glob("shiftlearn-*.whl")) - {wheel}:
        earlier.unlink()
    pages = Environment(loader=PackageLoader("shiftlearn.course.publishing"), autoescape=True)
    places = [place for _, place, _ in made]
    page = pages.get_template("bundle.html").render(wheel=wheel, places=places, address=address)
    save(out / "index.html", page)
    return wheel


def write_wheel(root: Path, out: Path) -> Path:
    """Pack this very package with the material, so that no checkout or build tool is needed.

    The version ends in a digest of the contents, since pip skips a version that it already has.
    """
    files = {f"shiftlearn/{name}": data for name, data in contents(PACKAGE).items()}
    for pattern in MATERIAL:
        for name, data in contents(root, pattern).items():
            files[f"shiftlearn/material/{name}"] = data
    installed = metadata.distribution("shiftlearn")
    description = re.sub(r"(?m)^Version: .*", "Version: ?", installed.read_text("METADATA") or "")
    digest = hashlib.sha256((_record(files) + description).encode()).hexdigest()
    version = ".".join([*installed.version.split(".")[:3], str(int(digest[:8], 16))])
    info = f"shiftlearn-{version}.dist-info"
    for name in ("entry_points.txt", "licenses/LICENSE", "licenses/LICENSE-BOOK"):
        files[f"{info}/{name}"] = (installed.read_text(name) or "").encode()
    files |= {
        f"shiftlearn-{version}.data/{LAB_SETTINGS}": files[
            "shiftlearn/course/publishing/jupyterlab.json"
        ],
        f"{info}/METADATA": description.replace("Version: ?", f"Version: {version}").encode(),
        f"{info}/WHEEL": WHEEL,
    }
    files[f"{info}/RECORD"] = f"{_record(files)}{info}/RECORD,,\n".encode()
    return save(out / f"shiftlearn-{version}-py3-none-any.whl", as_zip(files))


def _record(files: dict[str, bytes]) -> str:
    """The list of contents that the wheel format asks for."""
    lines = []
    for name, content in files.items():
        digest = urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
        lines.append(f'"{name}",sha256={digest},{len(content)}\n')
    return "".join(lines)
