"""Writes the type stubs that follow from the built module: its own, and the keywords of each job.

Usage: make_stubs.py PACKAGE_FOLDER
"""

import importlib
import sys
from pathlib import Path

JOBS = ("letterbox", "normalize", "voxelize", "masks")

# By what the command line's help calls a setting's value. Any value can also be given as its flag's text.
TYPES = {
    "": "bool",
    "N": "int",
    "F": "float | str",
    "D": "float | str",
    "N|WxH": "int | Sequence[int] | str",
    "WxH,...": "Sequence[int | Sequence[int]] | str",
    "V[,V,V]": "float | Sequence[float] | str",
    "WxH": "int | Sequence[int] | str",
    "N|none": "int | Literal['none']",
    "x,y,z|S": "float | Sequence[float] | str",
    "FILE": "Path",
    "FOLDER": "Path",
    "FILE|FOLDER": "Path",
    "TABLES": "Path",
    "PATH": "Path",
    "contiguous|raw|FILE": "Path",
    "NAME": "str",
}
LIST = "Sequence[float] | Sequence[str] | str"

HEADER = """# Made from the jobs' tables of settings.
from collections.abc import Sequence
from typing import Literal

from ._inputs import Boxes, Path
from ._options import RunKeywords
"""


def type_of(job: str, keyword: str, value_name: str, choices: str) -> str:
    if choices:
        return f"Literal[{', '.join(choice if choice.isdigit() else repr(choice) for choice in choices.split())}]"
    if keyword == "boxes" and job != "masks":
        return "Path | Boxes"
    return TYPES.get(value_name, LIST)


def main(package: Path) -> None:
    # The package itself would import NumPy, which a build need not have.
    sys.path.insert(0, str(package))
    native = importlib.import_module("_native")
    lines = [HEADER]
    for job in JOBS:
        lines.append(f"class {job.capitalize()}Keywords(RunKeywords, total=False):")
        for keyword, _, value_name, choices, summary in native.settings_of(job):
            lines += [f"    {keyword}: {type_of(job, keyword, value_name, choices)} | None", f"    {summary!r}"]
        lines.append("")
    (package / "_keywords.pyi").write_text("\n".join(lines))

    stubs = importlib.import_module("nanobind.stubgen").StubGen(native)
    stubs.put(native)
    (package / "_native.pyi").write_text(stubs.get())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
