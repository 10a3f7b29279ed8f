"""preview of a raw cloud."""

from pathlib import Path

import numpy as np
import pytest

from support import las_files, tool

# 102.4 m wide, which makes ten pixels a metre. The corner at the top right is the highest.
CORNERS = np.float32([[0, 0, 0, 0], [102.4, 0, 0, 0], [102.4, 40, 5, 0]])


def drawn(path, *flags):
    tool.run("preview", path, "above.png", *flags)
    return tool.png("above.png")


def test_x_is_to_the_right_y_is_up_and_the_bar_is_to_scale():
    CORNERS.tofile("a.bin")
    picture = drawn("a.bin")
    blue, red = (np.argwhere((picture == colour).all(-1)) for colour in ([50, 110, 255], [255, 90, 60]))
    assert np.abs(red.mean(0) - [16, 1040]).max() <= 1
    assert np.abs(blue.mean(0) - [416, 528]).max() <= 1
    bar = (picture[-25] == 255).all(-1)
    assert np.argmin(bar[16:]) == 200


def test_a_layout_can_be_named():
    CORNERS.tofile("a.bin")
    np.save("b.npy", CORNERS[:, [3, 3, 2, 1, 0]])
    assert np.array_equal(drawn("b.npy", "--point-fields", "_,_,z,y,x"), drawn("a.bin"))


def test_survey_coordinates_keep_their_precision_and_a_stray_point_is_left_out():
    content, coordinates = las_files.random_file(5000)
    Path("a.las").write_bytes(content)
    np.save("near.npy", coordinates - las_files.OFFSET)
    np.save("stray.npy", np.vstack([coordinates, [0, 0, 0]]))
    near = drawn("near.npy", "--point-values", 3).any(-1)
    assert (drawn("a.las").any(-1) != near).mean() < 0.002
    assert (drawn("stray.npy", "--point-values", 3).any(-1) != near).mean() < 0.002
    assert "leaves out 1 point" in tool.run("preview", "stray.npy", "b.png", "--point-values", 3).stderr


@pytest.mark.parametrize(("flags", "status", "cause"), [([], 1, "no points to draw"), (["--index", 0], 2, "no effect")])
def test_what_cannot_be_drawn_is_named(flags, status, cause):
    Path("a.las").write_bytes(las_files.header(0))
    assert cause in tool.run("preview", "a.las", "a.png", *flags, status=status).stderr
