"""Runs the examples of each page, in order and in one folder.

A block is passed over only if the line before it says what it needs: <!-- needs: Slurm -->. A block after
<!-- file: NAME --> is saved under that name. C++ is only compiled. The scripts that need root are run by
test_install.py.
"""

import importlib.util
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from release import model_table
from support import tool

PAGES = [tool.ROOT / "README.md", *sorted(tool.ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^(?:<!-- (needs|file): (.*?) -->\n)?```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
INCLUDES = [f"-I{tool.ROOT}/{part}/include" for part in ("lib", "kernels")]
RUNNERS = {
    "sh": ["bash", "-euo", "pipefail"],
    "python": [sys.executable],
    "cpp": ["c++", "-std=c++20", "-fsyntax-only", *INCLUDES, "-xc++"],
}


def runnable(page, at_hand=()):
    return [
        block
        for block in BLOCK.findall(page.read_text())
        if block[0] == "file" or (block[2] in RUNNERS and (not block[0] or block[1] in at_hand))
    ]


@pytest.mark.parametrize("page", filter(runnable, PAGES), ids=lambda page: page.name)
def test_examples_run(page):
    has_package = importlib.util.find_spec("tensorprep") is not None
    if "import tensorprep" in page.read_text() and not has_package:
        pytest.skip("this build has no Python package")
    run_examples(page)


def run_examples(page, at_hand=()):
    Path("sample_data").symlink_to(tool.SAMPLES)
    path = os.pathsep.join([str(tool.PROGRAM.parent), str(Path(sys.executable).parent), os.environ["PATH"]])
    for mark, name, language, text in runnable(page, at_hand):
        if mark == "file":
            Path(name).parent.mkdir(exist_ok=True)
            Path(name).write_text(text)
            continue
        Path(".block").write_text(text)
        environment = {**os.environ, "PATH": path}
        done = subprocess.run([*RUNNERS[language], ".block"], env=environment, capture_output=True, text=True)
        assert done.returncode == 0, text + done.stdout + done.stderr


def test_the_table_of_models_is_the_programs():
    assert (tool.ROOT / "docs/model-table.md").read_text() == model_table.page()


def help_text():
    commands = re.findall(r"^  (\w+)  +[A-Z]", tool.run("--help").stdout.decode(), re.MULTILINE)
    return "".join(tool.run(command, "--help").stdout.decode() for command in commands)


def test_every_flag_is_documented_and_every_link_leads_somewhere():
    documented = set(re.findall(r"--[a-z-]+", "".join(page.read_text() for page in PAGES)))
    assert set(re.findall(r"--[a-z-]+", help_text())) - documented == set()
    for page in PAGES:
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            linked = page.parent / target if target else page
            assert linked.exists(), (page, target)
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE) if anchor else [""]
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings], (
                page,
                anchor,
            )
