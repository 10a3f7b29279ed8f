"""The pipeline under many thread counts and memory budgets, with inputs of very different cost and some that fail."""

import random
from pathlib import Path

import pytest
from PIL import Image

from support import tool


@pytest.mark.parametrize("output", ["out/", "out.npz"])
@pytest.mark.parametrize("job", ["letterbox", "voxelize", "masks"])
def test_every_thread_count_gives_the_same_bytes(job, output):
    draw = random.Random(1)
    Path("in").mkdir()
    for number in range(150):
        side = draw.choice([8, 8, 8, 40, 300])
        if job == "letterbox":
            Image.frombytes("RGB", (side, 30), draw.randbytes(90 * side)).save(f"in/{number}.jpg")
        elif job == "voxelize":
            Path(f"in/{number}.bin").write_bytes(b"".join(draw.randbytes(3) + b"\x3f" for _ in range(40 * side)))
        else:
            tool.write_coco(
                f"in/{number}.json", [[[draw.uniform(0, side) for _ in range(20)]]], (side, 30), names=[f"{number}.jpg"]
            )
    for path in draw.sample(sorted(Path("in").iterdir()), 12):
        path.write_bytes(path.read_bytes()[:-9])
    flags = {"letterbox": ["--size", "20"], "voxelize": [], "masks": ["--letterbox", "20"]}[job]
    results = []
    for threads in (1, 2, 3, 4, 7, 16, 33, 64, 200):
        Path(str(threads)).mkdir()
        budget = draw.choice(["1", "100K", "2G"])
        done = tool.run(
            job,
            "../in",
            output,
            *flags,
            "--skip-failed",
            "-q",
            "-j",
            threads,
            "--memory",
            budget,
            status=1,
            cwd=str(threads),
        )
        results.append((done.stderr, tool.contents(str(threads))))
    assert len(results[0][0].splitlines()) == 12
    assert results == [results[0]] * len(results)
