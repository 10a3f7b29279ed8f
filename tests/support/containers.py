"""Archives and streams of frames, as other programs write them."""

import io
import subprocess
import tarfile
from pathlib import Path

import numpy as np
from PIL import Image

# With these, a row is its picture's own pixels.
PIXELS = "--dtype", "u8", "--layout", "nhwc"


def noise(count, width=12, height=8, seed=0):
    return np.random.default_rng(seed).integers(0, 256, (count, height, width, 3), "u1")


def encoded(pixels, kind="PNG", **options):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, kind, **options)
    return file.getvalue()


def decoded(content):
    return np.array(Image.open(io.BytesIO(content)).convert("RGB"))


def write_tar(path, members, **options):
    """`members` are pairs of a name and its bytes, or else a `TarInfo`."""
    with tarfile.open(path, "w:gz" if str(path).lower().endswith("gz") else "w", **options) as archive:
        for member in members.items() if isinstance(members, dict) else members:
            if isinstance(member, tarfile.TarInfo):
                archive.addfile(member)
                continue
            info = tarfile.TarInfo(member[0])
            info.size = len(member[1])
            archive.addfile(info, io.BytesIO(member[1]))
    return Path(path)


def members_of(path):
    with tarfile.open(path) as archive:
        members = [(member.name, archive.extractfile(member).read()) for member in archive]
    assert len(dict(members)) == len(members)
    return dict(members)


def array_in(content):
    return np.load(io.BytesIO(content))


def ffmpeg(*output, frames=300, size="64x48"):
    """A test pattern that differs in every frame."""
    source = ["-f", "lavfi", "-i", f"testsrc2=size={size}:rate=30,noise=alls=20:allf=t", "-frames:v", str(frames)]
    return ["ffmpeg", "-nostdin", "-loglevel", "error", *source, *output]


def output_of(command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
