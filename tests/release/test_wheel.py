"""The wheel that scripts/wheel.sh has built, as its users get it. scripts/test-wheel.sh runs this."""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

from release.test_install import MODULES, check_jobs, output_of
from support import references, tool

WHEEL = Path(os.environ["TENSORPREP_WHEEL"])

CALLS = """
import numpy as np, tensorprep as tp
np.savez("calls.npz", a=tp.letterbox("in.tif")["images"], b=tp.normalize("in.tif")["images"],
         c=tp.voxelize("in.ply")["coords"], d=tp.masks("in.json")["mask"])
"""


def test_it_is_for_many_systems_and_needs_only_numpy():
    assert "manylinux" in WHEEL.name
    with zipfile.ZipFile(WHEEL) as wheel:
        (metadata,) = (wheel.read(name).decode() for name in wheel.namelist() if name.endswith("/METADATA"))
    assert re.findall(r"^Requires-Dist: (\w+)", metadata, re.MULTILINE) == ["numpy"]


@pytest.mark.skipif(os.geteuid() != 0 or not shutil.which("mmdebstrap"), reason="a new root needs root and mmdebstrap")
def test_every_job_runs_in_a_new_debian_with_only_python():
    output_of("mmdebstrap", "--variant=apt", "--include=python3", "--quiet", "bookworm", "root")
    version = output_of("chroot", "root", "python3", "-c", "import platform; print(platform.python_version())").strip()
    if not version.startswith("{}.{}.".format(*sys.version_info)):
        pytest.skip(f"the wheel is not for Debian's Python {version}")
    output_of(sys.executable, "-m", "pip", "install", "--target", "root/site", WHEEL)
    os.chdir("root")
    # The program finds its modules through /proc.
    inside = "mount -t proc proc proc && exec chroot . env PYTHONPATH=/site /usr/bin/python3"
    tool.write_script("in-root", f"""#!/bin/sh\nexec unshare --mount sh -c '{inside} "$@"' sh "$@\"""")
    tool.write_script("program", '#!/bin/sh\nexec ./in-root /site/bin/tensorprep "$@"')
    check_jobs("./program", MODULES | {"pcl"})
    output_of("./in-root", "-c", CALLS)
    calls = np.load("calls.npz")
    assert tool.differing(calls["b"], references.imagenet(references.pillow_load("in.tif"))) == 0
    for name, of_program in {
        "a": np.load("a.npy"),
        "c": np.load("c.npz")["coords"],
        "d": tool.png("d/a.png")[None],
    }.items():
        assert tool.differing(calls[name], of_program) == 0


def test_a_build_names_every_library_that_is_missing():
    command = ["cmake", "-S", tool.ROOT, "-B", "build", "-DTENSORPREP_CUDA=OFF", "-DCMAKE_DISABLE_FIND_PACKAGE_hwy=ON"]
    done = subprocess.run(command, env={**os.environ, "PKG_CONFIG_LIBDIR": "/nowhere"}, capture_output=True, text=True)
    assert done.returncode != 0
    assert re.search(r"apt-get install libhwy-dev libarchive-dev .*libtiff-dev", done.stderr), done.stderr
