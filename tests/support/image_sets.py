from pathlib import Path

import numpy as np
from PIL import Image

from support import tool


def image_files():
    """The sample pictures, and the real files if there are any."""
    files = sorted((tool.SAMPLES / "pictures").iterdir())
    return files + (sorted(tool.DATA.glob("images/*/*")) if tool.DATA else [])


def noise_files(shapes):
    """Noise shows a wrong weight or offset where a photograph might hide it."""
    for width, height in shapes:
        file = Path(f"noise_{width}x{height}.bmp").resolve()
        Image.fromarray(np.random.default_rng([width, height]).integers(0, 256, (height, width, 3), "u1")).save(file)
        yield file


def rgb(file):
    return Image.open(file).convert("RGB")


def tensors(files, *arguments):
    """Our tensor of each file, one at a time."""
    tool.run(*arguments, *files, "-o", "out/", "--keep-extension", "--overwrite", "-q")
    by_input = {record["input"]: record for record in tool.records("out")}
    for file in files:
        path = Path("out") / by_input[str(file)]["outputs"][0]["path"]
        yield np.load(path)
        path.unlink()
