"""The fenced blocks of the manual's pages, and how they are run.

A page's blocks run in order and in one folder. The line before a block may mark it:
  <!-- file: NAME -->   The block is saved under that name.
  <!-- needs: WHAT -->  The block runs only if that is at hand. Data sets always are, as miniatures.
A `text` block that directly follows an example is what the example must print. C++ is only compiled.
"""

import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from release import miniatures
from support import tool

BLOCK = re.compile(
    r"^(?:<!-- (?:needs: (?P<needs>[^\n]*)|file: (?P<file>[^\n]*)) -->\n)?```(?P<language>\w*)\n(?P<text>.*?)^```\n"
    r"(?:\n```text\n(?P<output>.*?)^```\n)?",
    re.MULTILINE | re.DOTALL,
)
INCLUDES = [f"-I{tool.ROOT}/{part}/include" for part in ("lib", "kernels")]
RUNNERS = {
    "sh": ["bash", "-euo", "pipefail"],
    "python": [sys.executable],
    "cpp": ["c++", "-std=c++20", "-fsyntax-only", *INCLUDES, "-xc++"],
}


@dataclass
class Block:
    needs: str | None
    file: str | None
    language: str
    text: str
    output: str | None


def blocks(page):
    return [Block(**match.groupdict()) for match in BLOCK.finditer(page.read_text())]


def runnable(page, at_hand=()):
    met = {None, *at_hand, *miniatures.WRITERS}
    return [block for block in blocks(page) if block.file or (block.language in RUNNERS and block.needs in met)]


def without_timing(output):
    """Drops what depends on the machine's speed: the seconds that a run took, and the progress of `match`."""
    return re.sub(r" in [\d.]+ s\b|tensorprep: still searching.*\n", "", output)


def run_block(block):
    if block.file:
        Path(block.file).parent.mkdir(exist_ok=True)
        Path(block.file).write_text(block.text)
        return
    if block.needs in miniatures.WRITERS:
        miniatures.WRITERS[block.needs]()
    Path(".block").write_text(block.text)
    path = os.pathsep.join([str(tool.PROGRAM.parent), str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        [*RUNNERS[block.language], ".block"],
        env={**os.environ, "PATH": path},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert done.returncode == 0, block.text + done.stdout
    if block.output is not None:
        assert without_timing(done.stdout) == without_timing(block.output), f"{block.text}printed:\n{done.stdout}"


def run_examples(page, at_hand=()):
    Path("sample_data").symlink_to(tool.SAMPLES)
    for block in runnable(page, at_hand):
        run_block(block)
