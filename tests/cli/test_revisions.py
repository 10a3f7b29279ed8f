"""What a folder stores of its settings and arithmetic, and what a later release makes of that."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from support import tool

STATE = Path("out/.tensorprep/manifest.state")
RUN = "letterbox", "in", "out/", "--size", 8, "--dtype", "u8"


@pytest.fixture(autouse=True)
def finished_folder(in_empty_folder):
    Path("in").mkdir()
    picture = Image.fromarray(np.random.default_rng(1).integers(0, 256, (9, 9, 3), np.uint8))
    for name in ("photo.jpg", "plain.png", "scan.tif"):
        picture.save(f"in/{name}")
    tool.run(*RUN)
    shutil.copytree("out", "clean")


def edit_state(pattern, replacement):
    edited, count = re.subn(pattern, replacement, STATE.read_text(), flags=re.MULTILINE)
    assert count > 0
    STATE.write_text(edited)


def redone_by_resume():
    """Spoils each output without changing its size, so that only one that is redone becomes right again."""
    for path in Path("out").glob("*.npy"):
        path.write_bytes(bytes(path.stat().st_size))
    tool.run(*RUN, "--resume")
    clean = tool.contents("clean")
    return sorted(name for name, data in tool.contents("out").items() if ".npy" in name and data == clean[name])


def test_a_resume_redoes_only_what_has_been_corrected_since_and_only_once():
    edit_state(r"^(\d+@\d+)/[^\t]*", r"\1")  # Release 1.0 stored an input's size and time, and no revision.
    assert redone_by_resume() == ["scan.npy"]
    assert redone_by_resume() == []


def test_results_of_a_later_revision_are_all_redone():
    edit_state(r"^([^\t]*)/\d+\t", r"\1/999\t")
    assert redone_by_resume() == ["photo.npy", "plain.npy", "scan.npy"]


@pytest.mark.parametrize(
    ("pattern", "replacement"), [(r'"layout": ?"nchw", ?', ""), (r'("divisor": ?)255(\.0)?', r"\g<1>2.55e2")]
)
def test_settings_are_compared_as_values_with_their_defaults(pattern, replacement):
    edit_state(pattern, replacement)
    assert redone_by_resume() == []


def test_other_settings_are_named_with_both_values():
    refusal = tool.run(*RUN, "--size", 16, "--layout", "nhwc", status=2).stderr
    assert "--size is 8x8 there and 16x16 here" in refusal
    assert "--layout is nchw there and nhwc here" in refusal
