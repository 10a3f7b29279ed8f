"""The manual's commands that install packages or build the project, in a new Debian 12 that has no compiler or CUDA.

scripts/test-new-debian.sh runs this. Each test starts from its own copy of that system and a clone of the last commit.
"""

import os
import shlex
import shutil
from pathlib import Path

import pytest

from release.examples import blocks
from release.test_install import check_jobs, output_of
from support import tool

README = blocks(tool.ROOT / "README.md")
SCRIPTS, FOUR_JOBS, WHEEL, PYTHON = (block.text for block in README)
PIP_USER = "apt-get install -y -qq python3-dev python3-venv && python3 -m venv /venv\n"
ENVIRONMENT = {
    "HOME": "/root",
    "PATH": "/venv/bin:/usr/local/bin:/usr/sbin:/usr/bin",
    "DEBIAN_FRONTEND": "noninteractive",
    "TENSORPREP_DATA": "/data" if tool.DATA else "",
    # The tests build the same files many times, so they share a compiler cache, which goes by these names and paths.
    "CCACHE_DIR": "/compiler-cache",
    "CCACHE_DEPEND": "1",
    "CMAKE_CXX_COMPILER_LAUNCHER": "ccache",
    "CXX": "c++",
    "SKBUILD_BUILD_DIR": "/clone/build-wheel/{wheel_tag}",
}
COMPILER_CACHE = Path(os.environ["TENSORPREP_COMPILER_CACHE"])


class Debian:
    """A copy of the new system, with a clone in /clone."""

    def __init__(self, original, name):
        self.root = Path(name).resolve()
        output_of("cp", "-a", original, self.root)
        output_of("git", "clone", "--quiet", "--no-local", tool.ROOT, self.root / "clone")
        shared = {"dev": "/dev", "proc": "/proc", "sys": "/sys", "compiler-cache": COMPILER_CACHE}
        if tool.DATA:
            shared["data"] = tool.DATA
        # The mounts belong to a namespace of the command's own, so none is left when the copy is removed.
        lines = ["#!/usr/bin/env -S unshare --mount sh -e"]
        for target, source in shared.items():
            (self.root / target).mkdir(exist_ok=True)
            lines.append(shlex.join(["mount", "--rbind", str(source), str(self.root / target)]))
        settings = [f"{name}={value}" for name, value in ENVIRONMENT.items()]
        lines.append(shlex.join(["exec", "chroot", str(self.root), "env", *settings]) + ' "$@"')
        self.enter = tool.write_script(self.root / "enter", "\n".join(lines))

    def run(self, commands):
        return output_of(self.enter, "bash", "-euo", "pipefail", "-c", f"cd /clone\n{commands}")

    def check_jobs_without_the_clone(self, program, modules):
        shutil.rmtree(self.root / "clone")
        os.chdir(self.root / "home")
        starter = f'#!/bin/sh\nexec {shlex.quote(str(self.enter))} env --chdir=/home {program} "$@"'
        check_jobs(tool.write_script(self.root / "program", starter), modules)


def commands_of(page, needs="root"):
    found = [block.text for block in blocks(tool.ROOT / "docs" / page) if block.needs == needs]
    assert found
    return found


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """It trusts the host's certificate authorities, so that it can use the same mirrors."""
    root = tmp_path_factory.mktemp("debian") / "root"
    output_of(
        "mmdebstrap",
        "--quiet",
        "--variant=apt",
        "--include=ca-certificates,ccache,git,sudo",
        "--dpkgopt=force-unsafe-io",
        "--customize-hook=copy-in /usr/local/share/ca-certificates /usr/local/share",
        '--customize-hook=chroot "$1" update-ca-certificates',
        "bookworm",
        root,
    )
    COMPILER_CACHE.mkdir(parents=True, exist_ok=True)
    return root


@pytest.fixture
def debian(original):
    return Debian(original, "debian")


def readme_line(script):
    (line,) = (line for line in SCRIPTS.splitlines() if line.startswith(f"scripts/{script} "))
    return line


def test_the_readme_installs_the_program(debian):
    debian.run(readme_line("install.sh"))
    assert "(CPU only)" in debian.run("tensorprep --version")
    debian.run(FOUR_JOBS)
    debian.check_jobs_without_the_clone("tensorprep", {"pcl"})


def test_the_readme_runs_the_demo(debian):
    debian.run(readme_line("demo.sh"))
    assert len(list(debian.root.glob("clone/demo-output/previews/*"))) == 5


def test_the_readme_runs_the_tests(debian):
    assert "100% tests passed" in debian.run(readme_line("test.sh"))


def test_the_readme_builds_a_wheel_that_works_elsewhere(debian, original):
    assert "(2, 3, 224, 224)" in debian.run(f"{WHEEL}python -c {shlex.quote(PYTHON)}")
    other = Debian(original, "other")
    shutil.copy(*debian.root.glob("clone/build/wheels/*.whl"), other.root / "clone")
    other.run("apt-get update && apt-get install -y -qq python3-venv && python3 -m venv /venv && pip install ./*.whl")
    other.check_jobs_without_the_clone("tensorprep", {"pcl"})


def test_the_page_on_installing_in_order_and_its_package_elsewhere(debian, original):
    first, *others = commands_of("install.md")
    for commands in [first, PIP_USER, *others]:
        debian.run(commands)
    other = Debian(original, "other")
    shutil.copy(*debian.root.glob("clone/build/packages/*.deb"), other.root / "clone")
    other.run("apt-get update && apt-get install -y -qq --no-install-recommends ./tensorprep_*.deb")
    other.check_jobs_without_the_clone("tensorprep", {"pcl"})


def test_pip_installs_from_a_git_url(debian):
    debian.run(f"source scripts/common.sh\nTENSORPREP_SMALL=1 install_build_packages\n{PIP_USER}")
    # pip builds in a clone of its own, which the compiler cache has not seen, so this is the quick build.
    quick = "--config-settings=cmake.define.TENSORPREP_QUICK=ON"
    debian.run(f"env -u SKBUILD_BUILD_DIR pip install git+file:///clone {quick}")
    debian.check_jobs_without_the_clone("tensorprep", set())


@pytest.mark.skipif(not shutil.which("micromamba"), reason="micromamba is not installed")
def test_pip_builds_the_module_for_laz(debian, data):
    shutil.copy(shutil.which("micromamba"), debian.root / "usr/local/bin")
    debian.run(f"source scripts/common.sh\nTENSORPREP_SMALL=1 install_build_packages\n{PIP_USER}")
    debian.run("export MAMBA_ALWAYS_YES=true\n" + "".join(commands_of("point-clouds.md", "micromamba")))
    debian.check_jobs_without_the_clone("tensorprep", {"laz"})


def test_the_development_preset(debian):
    assert "100% tests passed" in debian.run("".join(commands_of("development.md")))


def test_the_benchmark_of_label_formats(debian, data):
    assert "labelme" in debian.run("".join(commands_of("performance.md")))
