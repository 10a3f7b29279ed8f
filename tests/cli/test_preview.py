import cv2
import numpy as np
import pytest

from support import references, tool

STREET = tool.SAMPLES / "pictures/street.jpg"


def preview(path, *flags):
    tool.run("preview", path, "preview.png", *flags)
    return tool.png("preview.png")


def padded_picture():
    resized = cv2.resize(cv2.imread(STREET), (640, 360))
    return cv2.copyMakeBorder(resized, 140, 140, 0, 0, cv2.BORDER_CONSTANT, value=[114] * 3)[..., ::-1]


@pytest.mark.parametrize(
    "flags",
    [
        "",
        "--dtype f16",
        "--dtype u8 --layout nhwc",
        "--channels bgr --mean 0.4,0.5,0.6 --std 0.2,0.3,0.1",
        "--multiplier 0.01",
    ],
)
@pytest.mark.parametrize("name", ["out.bin", "out.npz"])
def test_a_letterboxed_tensor_gives_back_the_padded_picture(name, flags):
    tool.run("letterbox", STREET, name, *flags.split())
    assert tool.differing(preview(name), padded_picture()) == 0


def test_flags_or_a_stated_guess_stand_in_for_a_manifest():
    picture = references.pillow_load(STREET)
    np.save("theirs.npy", references.imagenet(picture)[0].astype(np.float64))
    assert tool.differing(preview("theirs.npy", "--preset", "imagenet"), np.array(picture)) == 0
    assert "--mean 0.485,0.456,0.406" in tool.run("preview", "theirs.npy", "guess.png").stderr
    references.yolox(cv2.imread(STREET)).tofile("theirs.bin")
    shown = preview("theirs.bin", "--shape", "1x3x640x640", "--channels", "bgr", "--divisor", "1")
    assert tool.differing(shown[:360], padded_picture()[140:500]) == 0


def test_a_batch_or_a_folder_is_a_contact_sheet():
    for output in ("batch.npy", "folder/"):
        tool.run("letterbox", tool.SAMPLES / "pictures", output, "--size", "100")
        sheet = preview(output)
        assert sheet.shape == (100, 308, 3)
        levels = np.round(np.load("batch.npy") * 255).astype(np.uint8).transpose(0, 2, 3, 1)
        assert tool.differing(sheet[:, 104:204], levels[1]) == 0
        assert tool.differing(preview(output, "--index", "2"), levels[2]) == 0
        tool.run("preview", output, "preview.png", "--index", "3", status=2)


@pytest.mark.parametrize(
    "arguments", ["out.npz", "out.bin", "out.npy --pad-voxels", "out.safetensors --features dynamic"]
)
def test_voxels_from_above(arguments):
    np.float32([[10, 0.1, 0, 0]] * 9 + [[60, 30, 0, 0], [-5, 0, 0, 0]]).tofile("scan.bin")
    tool.run("voxelize", "scan.bin", *arguments.split())
    picture = preview(arguments.split()[0]).astype(int).sum(-1)
    assert picture.shape == (496, 432)
    assert np.argwhere(picture).tolist() == [[495 - 435, 375], [495 - 248, 62]]
    assert picture[495 - 248, 62] > picture[495 - 435, 375]


def test_a_stack_of_voxels_without_a_manifest_shows_each_cloud():
    np.float32([[0.2, -39.6, 0, 0], [0.5, -39.6, 0, 0]]).tofile("a.bin")
    np.float32([[0.1, -39.4, 0, 0]]).tofile("b.bin")
    tool.run("voxelize", "a.bin", "b.bin", "-o", "out.bin", "--no-manifest")
    assert preview("out.bin", "--index", "0").any(-1).tolist() == [[False, True, False, True]]
    assert preview("out.bin", "--index", "1").any(-1).tolist() == [[True], [False]]


def test_someone_elses_voxels_with_a_scalar_among_them():
    np.savez("theirs.npz", coords=np.int32([[0, 0, 1]]), num_voxels=1)
    assert preview("theirs.npz").any(-1).tolist() == [[False, True]]


def test_masks_and_targets_in_colour():
    annotations = tool.SAMPLES / "annotations.json"
    tool.run("masks", annotations, "plain/")
    tool.run("masks", annotations, "coloured/", "--palette")
    assert tool.differing(preview("plain/street.png"), cv2.imread("coloured/street.png")[..., ::-1]) == 0
    tool.run("masks", annotations, "targets.npz", "--mode", "targets")
    assert (preview("targets.npz", "--index", "4").any(-1) == np.load("targets.npz")["targets"][4]).all()


def test_no_input_is_replaced_and_a_table_is_refused():
    tool.run("masks", tool.SAMPLES / "annotations.json", "masks/")
    for source in ("masks/street.png", "masks"):
        assert "would replace" in tool.run("preview", source, "masks/street.png", status=2).stderr
    np.save("table.npy", np.zeros((100, 4)))
    assert "table.npy: 100x4" in tool.run("preview", "table.npy", "out.png", status=1).stderr


def test_no_recorded_mask_is_replaced():
    tool.run("masks", tool.SAMPLES / "annotations.json", "masks/")
    before = tool.contents("masks")
    assert "a manifest lists" in tool.run("preview", "masks/park.png", "masks/street.png", status=2).stderr
    assert tool.contents("masks") == before
    for _ in range(2):
        tool.run("preview", "masks/park.png", "masks/picture.png")
