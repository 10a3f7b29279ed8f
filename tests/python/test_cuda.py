"""The module on a real GPU, beside PyTorch. Everything here is skipped without them."""

import os
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import tensorprep as tp
from support import tool
from support.python_calls import PICTURES, assert_same_arrays, of_program, point_values, presets, strided_views

STREET = tool.SAMPLES / "pictures/street.jpg"
ON_GPU = {"device": "cuda", "framework": "torch"}
# About 10 ms of an H100's time, in which the host runs far ahead of the stream.
SLEEP_CYCLES = 20_000_000


@pytest.fixture(autouse=True)
def torch():
    give_up = pytest.fail if os.environ.get("TENSORPREP_REQUIRE_GPU") else pytest.skip
    try:
        import torch
    except ImportError:
        give_up("PyTorch is not installed")
    if not torch.cuda.is_available():
        give_up("there is no GPU")
    return torch


def on_host(result):
    assert all(tensor.is_cuda for tensor in result.values())
    return {name: tensor.cpu().numpy() for name, tensor in result.items()}


@pytest.mark.parametrize(("command", "preset"), presets("letterbox", "normalize"))
def test_every_preset_gives_the_programs_bytes(torch, command, preset):
    call = getattr(tp, command)
    want, records = of_program(command, STREET, "--preset", preset, "--device", "cpu")
    assert call(STREET, preset=preset, **ON_GPU).records == records
    pixels = np.array(Image.open(STREET))
    pixels = pixels[..., ::-1].copy() if preset == "mmdeploy" else pixels
    tensors = [torch.from_numpy(pixels).cuda(), *strided_views(torch.from_numpy(pixels).cuda()).values()]
    for image in (STREET, STREET.read_bytes(), Image.open(STREET), pixels, *tensors):
        assert_same_arrays(on_host(call(image, preset=preset, **ON_GPU)), want)
    assert_same_arrays(call(tensors[-1], preset=preset), want)


@pytest.mark.parametrize("preset", [name for _, name in presets("voxelize")])
def test_clouds(torch, preset):
    width = point_values(preset)
    points = np.random.default_rng(2).uniform(0, 0.9, (5000, 6)).astype(np.float32)
    np.save("scan.npy", points[:, :width])
    want, _ = of_program("voxelize", "scan.npy", "scan.npy", "--preset", preset, "--device", "cpu")
    clouds = ["scan.npy", torch.from_numpy(points).cuda()[:, :width]]
    assert_same_arrays(on_host(tp.voxelize(clouds, preset=preset, **ON_GPU)), want)


def test_segmentation_arrays_stay_on_the_gpu():
    points = tp.voxelize(tool.SAMPLES / "scan.pcd", features="dynamic")["points"]
    points[:, 3] = np.arange(len(points)) % 3
    keywords = {"point_index": True, "label_field": "intensity", "max_voxels": 500}
    clouds = [points, points[:777]]
    assert_same_arrays(on_host(tp.voxelize(clouds, **keywords, **ON_GPU)), tp.voxelize(clouds, **keywords))


@pytest.mark.parametrize("keywords", [{"letterbox": 200}, {"mode": "targets"}])
def test_masks(keywords):
    annotations = tool.SAMPLES / "annotations.json"
    assert_same_arrays(on_host(tp.masks(annotations, **keywords, **ON_GPU)), tp.masks(annotations, **keywords))


def test_a_loader_gives_the_cpus_batches(torch):
    keywords = {"preset": "torchvision", "random_crop": True, "random_flip": True, "shuffle": True, "batch_size": 16}
    for got, want in zip(
        tp.Loader(PICTURES * 30, device="cuda", **keywords), tp.Loader(PICTURES * 30, **keywords), strict=True
    ):
        assert torch.from_dlpack(got["images"]).data_ptr() == torch.from_dlpack(got["images"]).data_ptr()
        assert_same_arrays(on_host({name: torch.from_dlpack(array) for name, array in got.items()}), want)


def test_a_loaders_masks_are_the_cpus(torch):
    keywords = {
        "masks": tool.SAMPLES / "labelme",
        "size": 96,
        "random_crop": True,
        "random_flip": True,
        "batch_size": 16,
    }
    for got, want in zip(
        tp.Loader(PICTURES * 30, device="cuda", **keywords), tp.Loader(PICTURES * 30, **keywords), strict=True
    ):
        assert want["mask"].any()
        assert_same_arrays(on_host({name: torch.from_dlpack(array) for name, array in got.items()}), want)


def test_inputs_and_out_wait_for_a_side_stream(torch):
    pixels = torch.zeros((64, 64, 3), dtype=torch.uint8, device="cuda")
    out = torch.zeros((1, 3, 64, 64), dtype=torch.uint8, device="cuda")
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        for level in range(1, 100):
            torch.cuda._sleep(SLEEP_CYCLES)
            pixels.fill_(level)
            assert (tp.normalize(pixels, dtype="u8", **ON_GPU)["images"] == level).all()
            torch.cuda._sleep(SLEEP_CYCLES)
            out.zero_()
            tp.normalize(np.full((64, 64, 3), level, np.uint8), dtype="u8", out=out, **ON_GPU)
            assert (out == level).all()


def test_a_batch_that_is_dropped_is_not_reused_before_a_side_stream_has_read_it(torch):
    pictures = np.broadcast_to(np.arange(250, dtype=np.uint8)[:, None, None, None], (250, 256, 256, 3))
    seen = torch.zeros((250, 3, 256, 256), dtype=torch.uint8, device="cuda")
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        for number, batch in enumerate(tp.Loader(pictures, batch_size=2, dtype="u8", **ON_GPU)):
            torch.cuda._sleep(SLEEP_CYCLES)
            seen[2 * number : 2 * number + 2].copy_(batch["images"])
    torch.cuda.synchronize()
    assert tool.differing(seen.cpu().numpy(), pictures.transpose(0, 3, 1, 2)) == 0


@pytest.mark.parametrize("first_use", ["tp.letterbox(picture, device='cuda')", "__import__('torch').ones(1).cuda()"])
def test_a_forked_child_is_told_that_cuda_cannot_work(first_use):
    script = f"""if True:
        import os, sys, tensorprep as tp
        picture = {str(STREET)!r}
        held = {first_use}
        if os.fork() == 0:
            print(tp.letterbox(picture)["images"].shape[0])
            try:
                tp.letterbox(picture, device="cuda")
            except tp.DeviceError as error:
                print(error, flush=True)
            os._exit(0)
        sys.exit(os.wait()[1])"""
    printed = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, timeout=90, check=True
    ).stdout
    assert printed.startswith("1\nCUDA cannot work in a process that was forked")
