"""Running the program, and reading what it wrote."""

import hashlib
import json
import os
import resource
import subprocess
from pathlib import Path

import numpy as np
from PIL import Image

ROOT = Path(__file__).parents[2]
SAMPLES = ROOT / "sample_data"
PROGRAM = Path(os.environ.get("TENSORPREP", ROOT / "build/bin/tensorprep"))
DATA = Path(os.environ["TENSORPREP_DATA"]).resolve() if os.environ.get("TENSORPREP_DATA") else None
IS_SANITIZED = "TENSORPREP_SANITIZED" in os.environ


def run(*arguments, status=0, timeout=300, **options):
    """A status of None allows success or a failed input, and a tuple allows any of its members."""
    done = subprocess.run([PROGRAM, *map(str, arguments)], capture_output=True, timeout=timeout, **options)
    done.stderr = done.stderr.decode(errors="replace")
    assert done.returncode in ((0, 1) if status is None else np.ravel(status)), done.stderr
    return done


def memory_cap(size):
    """Options for `run`. AddressSanitizer reserves terabytes of addresses, so it is given a cap of its own."""
    if IS_SANITIZED:
        options = f"{os.environ.get('ASAN_OPTIONS', '')}:max_allocation_size_mb={size >> 20}"
        return {"env": {**os.environ, "ASAN_OPTIONS": options}}
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_DATA, (size, size))}


def sparse_file(path, start, size):
    Path(path).write_bytes(start)
    os.truncate(path, size)


def has_module(name):
    return any(path.name in (name, f"{name}.so") for path in PROGRAM.parents[1].glob("lib*/**/tensorprep/*"))


def manifest(output):
    """The header and records of a folder's or a file's manifest."""
    path = Path(output) / "manifest.jsonl" if Path(output).is_dir() else Path(f"{output}.jsonl")
    header, *records = map(json.loads, path.read_text().split("\n")[:-1])
    return header, records


def records(output):
    return manifest(output)[1]


def png(path):
    return np.array(Image.open(path))


def contents(folder):
    """Every file's bytes by relative path, hidden ones too, but not the folder's own state."""
    files = (path for path in Path(folder).rglob("*") if path.is_file() and ".tensorprep" not in path.parts)
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def digest(array):
    return f"{array.dtype} {'x'.join(map(str, array.shape))} {hashlib.sha256(array.tobytes()).hexdigest()[:32]}"


def differing(got, want):
    """How many values differ in their bits; all of them if the shape or type does."""
    if got.shape != want.shape or got.dtype != want.dtype:
        return max(got.size, want.size, 1)
    bits = f"u{got.dtype.itemsize}"
    return int(np.count_nonzero(np.ascontiguousarray(got).view(bits) != np.ascontiguousarray(want).view(bits)))


def write_coco(path, annotations, size=(22, 22), categories=("thing",), names=("a.jpg",)):
    """Annotations may be bare segmentations; they go to the first image and class unless they say otherwise."""
    entries = [
        entry if isinstance(entry, dict) and "counts" not in entry else {"segmentation": entry} for entry in annotations
    ]
    document = {
        "images": [
            {"id": n, "file_name": name, "width": size[0], "height": size[1]} for n, name in enumerate(names, 1)
        ],
        "categories": [{"id": n, "name": name} for n, name in enumerate(categories, 1)],
        "annotations": [{"id": n, "image_id": 1, "category_id": 1, **entry} for n, entry in enumerate(entries, 1)],
    }
    Path(path).write_text(json.dumps(document))
    return path


def write_repeated_coco(path, count):
    """A file of `count` images, made by repeating the real sample of 100."""
    sample = json.loads((DATA / "coco/coco_val2014_100.json").read_text())
    if count < 100:
        sample["images"] = sample["images"][:count]
        kept = {image["id"] for image in sample["images"]}
        sample["annotations"] = [entry for entry in sample["annotations"] if entry["image_id"] in kept]

    def repeated(entries, change):
        copies = ([{**entry, **change(entry, copy)} for entry in entries] for copy in range(max(1, count // 100)))
        return ",".join(json.dumps(entries, separators=(",", ":"))[1:-1] for entries in copies)

    images = repeated(sample["images"], lambda e, n: {"id": e["id"] + n * 10**6, "file_name": f"{n}_{e['file_name']}"})
    annotations = repeated(
        sample["annotations"], lambda e, n: {"id": e["id"] + n * 10**12, "image_id": e["image_id"] + n * 10**6}
    )
    Path(path).write_text(
        f'{{"images":[{images}],"annotations":[{annotations}],"categories":{json.dumps(sample["categories"])}}}'
    )
    return count


def write_script(path, text):
    path = Path(path)
    path.write_text(text + "\n")
    path.chmod(0o755)
    return path
