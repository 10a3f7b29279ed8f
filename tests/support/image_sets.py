from pathlib import Path

import numpy as np

from support import tool


def image_files():
    """The sample pictures, and the real files if there are any."""
    files = sorted((tool.SAMPLES / "pictures").iterdir())
    return files + (sorted(tool.DATA.glob("images/*/*")) if tool.DATA else [])


def tensors(files, *arguments):
    """Our tensor of each file, one at a time."""
    tool.run(*arguments, *files, "-o", "out/", "--keep-extension", "--overwrite", "-q")
    by_input = {record["input"]: record for record in tool.records("out")}
    for file in files:
        path = Path("out") / by_input[str(file)]["outputs"][0]["path"]
        yield np.load(path)
        path.unlink()
