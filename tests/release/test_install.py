import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from support import references, tool

BUILD = tool.PROGRAM.parents[1]
MODULES = frozenset(filter(tool.has_module, ["laz", "pcl"]))
# (200 / 255 - 0.485) / 0.229 is 1.3070, and a square over half of each side covers 14 x 14 cells.
EXAMPLES = {
    "letterbox": "padding 0.447, picture 1.000; 320,320 is 640,360 in the frame\n",
    "normalize": "red is 1.3070, which was 200\n",
    "voxelize": "2 pillars, 1 point outside; the first has 2 at row 248, column 62\n",
    "masks": "196 of 784 cells are inside\ntoo small a buffer is refused\n",
}


# The first value and the sum of each region are those of Pillow's crop, resize and transpose.
REGIONS = """cut short: the JPEG stream ends early: the file is truncated
quarters: [first 200, sum 20151] [first 54, sum 16849] [first 45, sum 23571] [first 207, sum 23579]
"""


def output_of(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def run_script(name, *arguments):
    """On the build under test, as it is configured."""
    is_small = "TENSORPREP_MODULES:BOOL=OFF" in (BUILD / "CMakeCache.txt").read_text()
    environment = {**os.environ, "TENSORPREP_BUILD": str(BUILD), "TENSORPREP_SMALL": "1" if is_small else ""}
    return output_of(tool.ROOT / "scripts" / name, *arguments, env=environment)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Installed in one place and then moved, so that nothing can depend on where it lies."""
    folder = tmp_path_factory.mktemp("installed")
    run_script("install.sh", folder / "first")
    return (folder / "first").rename(folder / "moved here")


def write_ply(path):
    properties = "".join(f"property float {name}\n" for name in "xyz")
    Path(path).write_text(f"ply\nformat ascii 1.0\nelement vertex 1\n{properties}end_header\n10 0.1 0\n")


def check_jobs(program, modules=MODULES):
    picture = references.pillow_load(tool.SAMPLES / "pictures/square.png")
    image = "in.tif"
    picture.save(image)
    write_ply("in.ply")
    np.float32([10, 0.1, 0, 0]).tofile("in.bin")
    output_of(program, "letterbox", image, "a.npy")
    output_of(program, "normalize", image, "b.npy")
    output_of(program, "voxelize", "in.ply" if "pcl" in modules else "in.bin", "c.npz")
    output_of(program, "masks", tool.write_coco("in.json", [[[0, 0, 0, 9, 9, 9, 9, 0]]]), "d/")
    assert tool.differing(np.load("a.npy"), references.ultralytics(np.array(picture)[..., ::-1].copy())) == 0
    assert tool.differing(np.load("b.npy"), references.imagenet(picture)) == 0
    assert np.load("c.npz")["coords"].tolist() == [[0, 248, 62]]
    if tool.DATA and "laz" in modules:
        assert "1065 points" in output_of(
            program, "inspect", shutil.copyfile(tool.DATA / "clouds/simple_1_2.laz", "a.laz")
        )
    assert tool.png("d/a.png").sum() == 81


def check_examples(folder):
    assert {name: output_of(f"{folder}/example_{name}") for name in EXAMPLES} == EXAMPLES


def test_the_demo_leaves_its_previews():
    previews = tool.ROOT / "demo-output/previews"
    shutil.rmtree(previews, ignore_errors=True)
    run_script("demo.sh")
    assert {path.stem for path in previews.iterdir()} == {"letterbox", "normalize", "voxelize", "masks", "targets"}


def test_the_installed_program_runs_every_job(prefix):
    Path("link").symlink_to(prefix / "bin/tensorprep")
    check_jobs("./link")


def test_an_outside_project_finds_the_library(prefix):
    examples = shutil.copytree(prefix / "share/doc/tensorprep/examples", "examples")
    output_of("cmake", "-S", examples, "-B", "build", "-GNinja", f"-DCMAKE_PREFIX_PATH={prefix}")
    output_of("cmake", "--build", "build")
    check_examples("build")
    assert output_of("build/example_regions") == REGIONS


@pytest.mark.skipif(not tool.has_module("pcl"), reason="this build has no module")
def test_the_library_finds_its_modules_beside_itself(prefix):
    Path("main.cpp").write_text(r"""
        #include <tensorprep/engine.hpp>
        int main() {
          using namespace tensorprep;
          Engine engine(list_source({{"in.ply", file_part("in.ply")}}), make_recipe("voxelize"));
          return engine.next()->samples[0].rows == 1 ? 0 : 1;
        }""")
    write_ply("in.ply")
    library = next(prefix.glob("lib*/**/libtensorprep.so"))
    output_of("c++", "-std=c++20", f"-I{prefix}/include", "main.cpp", library, f"-Wl,-rpath,{library.parent}")
    output_of("./a.out")


def test_an_outside_project_fetches_the_library():
    Path("CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.25)
        project(outside CXX)
        include(FetchContent)
        FetchContent_Declare(tensorprep SOURCE_DIR "{tool.ROOT}")
        FetchContent_MakeAvailable(tensorprep)
        add_subdirectory("{tool.ROOT}/examples" examples)""")
    output_of(
        "cmake",
        "-B",
        "build",
        "-GNinja",
        "-DCMAKE_BUILD_TYPE=Debug",
        "-DCMAKE_CXX_FLAGS_DEBUG=",
        "-DTENSORPREP_CUDA=OFF",
    )
    output_of("cmake", "--build", "build", "--parallel", "2")
    check_examples("build/examples")


def test_each_header_stands_alone_and_only_their_calls_are_exported(prefix):
    headers = sorted(prefix.glob("include/tensorprep/*"))
    for header in headers:
        output_of(
            "c++",
            "-std=c++20",
            "-fsyntax-only",
            "-Wall",
            "-Wextra",
            "-Werror",
            f"-I{prefix}/include",
            "-xc++",
            "-",
            input=f"#include <tensorprep/{header.name}>",
        )
    text = "".join(header.read_text() for header in headers)
    declared = re.findall(r"^(?!constexpr| |using)[\w:<>, ]+ (\w+)\(", text, re.MULTILINE)
    symbols = output_of(
        "nm", "--dynamic", "--defined-only", "--demangle", next(prefix.glob("lib*/**/libtensorprep.so"))
    )
    exported = re.findall(r" T (?:tensorprep::)?([\w:~=]+)", symbols)
    assert sorted(name for name in exported if "::" not in name) == sorted(declared)
    assert {name.split("::")[0] for name in exported if "::" in name} == {"Engine", "PreparedImages", "Scratch"}


def test_the_manual_and_completions_know_the_flags(prefix):
    page = subprocess.run(
        ["groff", "-man", "-Tascii", "-ww", "-P-cbu", prefix / "share/man/man1/tensorprep.1"],
        capture_output=True,
        text=True,
    )
    assert (page.stderr, "--max-points-per-voxel N" in page.stdout) == ("", True)
    script = 'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); '
    script += '_tensorprep "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}"'
    for words, completed in [
        ("vox", "voxelize"),
        ("masks --pal", "--palette"),
        ("letterbox --preset yo", "yolox"),
        ("letterbox ph", ""),
    ]:
        assert (
            output_of(
                "bash",
                "-c",
                script,
                prefix / "share/bash-completion/completions/tensorprep",
                "tensorprep",
                *words.split(),
            ).strip()
            == completed
        )


@pytest.mark.skipif(not (shutil.which("fish") and shutil.which("zsh")), reason="fish and zsh are not both installed")
def test_completions_for_other_shells(prefix):
    script = "source $argv[1]; complete -C 'tensorprep letterbox --filter pil-bic'"
    assert (
        output_of("fish", "-c", script, prefix / "share/fish/vendor_completions.d/tensorprep.fish").split()[0]
        == "pil-bicubic"
    )
    script = '_arguments() { print -l -- "$@" }; words=(tensorprep masks -); CURRENT=3; source "$0"'
    assert ":value:(draw ignore skip)" in output_of(
        "zsh", "-c", script, prefix / "share/zsh/site-functions/_tensorprep"
    )


@pytest.mark.skipif(not shutil.which("dpkg-shlibdeps"), reason="dpkg-dev is not installed")
def test_the_packages_hold_a_working_program():
    made = re.findall(r"package: (.*) generated", run_script("package.sh"))
    deb, archive = sorted(map(Path, made), key=lambda path: path.suffix)
    depends = output_of("dpkg-deb", "--field", deb, "Depends")
    assert ("libjpeg" in depends, "pcl" in depends, "cuda" in depends) == (True, tool.has_module("pcl"), False)
    output_of("dpkg-deb", "--extract", deb, "deb")
    check_jobs("deb/usr/bin/tensorprep")
    output_of("tar", "xf", archive)
    check_jobs(Path(archive.name.removesuffix(".tar.gz"), "bin/tensorprep").resolve())
