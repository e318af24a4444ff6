"""Where the book and the exercises are, and which files make up the package."""

import hashlib
import re
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]


def material_root() -> Path:
    """The folder of book/ and exercises/: inside an installed package, or else the checkout."""
    packaged = PACKAGE / "material"
    return packaged if packaged.is_dir() else PACKAGE.parent


def contents(folder: Path, pattern: str = "**/*") -> dict[str, bytes]:
    """The matching files by their paths, without caches, editors' copies and ``material/``."""
    names = (path.relative_to(folder).as_posix() for path in sorted(folder.glob(pattern)))
    return {
        name: (folder / name).read_bytes()
        for name in names
        if (folder / name).is_file() and not re.search(r"^material/|(^|/)(\.|__pycache__)", name)
    }


def library_digest(package: Path = PACKAGE) -> str:
    """A fingerprint of all the code and data that a notebook can import."""
    files = (name.encode() + data for name, data in contents(package).items())
    return hashlib.sha256(b"".join(files)).hexdigest()
