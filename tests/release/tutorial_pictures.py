"""Runs the tutorial's commands, and puts small copies of the previews that it shows into docs."""

import contextlib
import re
import tempfile
from dataclasses import replace
from pathlib import Path

from PIL import Image

from release import examples
from support import tool

PAGE = tool.ROOT / "docs/tutorial.md"
LARGEST = (720, 320)


def main():
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        Path("sample_data").symlink_to(tool.SAMPLES)
        for block in examples.runnable(PAGE):
            if block.language != "python":
                examples.run_block(replace(block, output=None))
        for name in re.findall(r"\]\(tutorial-(\w+\.png)\)", PAGE.read_text()):
            picture = Image.open(name)
            picture.thumbnail(LARGEST, Image.Resampling.BOX)
            picture.quantize(128, Image.Quantize.FASTOCTREE).save(PAGE.parent / f"tutorial-{name}", optimize=True)


if __name__ == "__main__":
    main()
