"""Times PyTorch, and spconv if it is installed, on the cases of tensorprep_gpu_bench.

Prints a line for each: the case's name, the peer's name, and microseconds an item.
Usage: gpu_peers.py DATA_FOLDER
"""

import statistics
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

Grid = tuple[list[float], list[float], int, int]
KITTI: Grid = ([0, -39.68, -3, 69.12, 39.68, 1], [0.16, 0.16, 4], 32, 40000)
NUSCENES: Grid = ([-54, -54, -5, 54, 54, 3], [0.075, 0.075, 0.2], 10, 160000)


def report(case: str, peer: str, items: int, call: Callable[[], object]) -> None:
    times = []
    for _ in range(12):
        start, stop = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
        start.record()
        call()
        stop.record()
        torch.cuda.synchronize()
        times.append(start.elapsed_time(stop))
    print(f"{case}\t{peer}\t{1000 * statistics.median(times[3:]) / items:.5g}", flush=True)


def frames(batch: int, width: int, height: int) -> torch.Tensor:
    return torch.randint(0, 256, (batch, height, width, 3), dtype=torch.uint8, device="cuda")


def normalized(planes: torch.Tensor) -> torch.Tensor:
    return (planes / 255 - CONSTANTS[0]) / CONSTANTS[1]


def letterbox(batch: torch.Tensor) -> torch.Tensor:
    resized = functional.interpolate(batch.permute(0, 3, 1, 2).float(), size=(360, 640), mode="bilinear")
    return (functional.pad(resized, (0, 0, 140, 140), value=114) / 255).contiguous()


def clip(batch: torch.Tensor) -> torch.Tensor:
    planes = batch.permute(0, 3, 1, 2).float()
    resized = functional.interpolate(planes, size=(224, 398), mode="bicubic", antialias=True)
    return normalized(resized[..., 87:311].clamp(0, 255)).contiguous()


def sort_voxelizer(grid: Grid) -> Callable[[torch.Tensor], torch.Tensor]:
    """Takes [clouds, points, values]. It numbers voxels by cell and has no cap on them, which spares it a sort."""
    bounds, size = torch.tensor(grid[0], device="cuda"), torch.tensor(grid[1], device="cuda")
    cells = ((bounds[3:] - bounds[:3]) / size).round().long()

    def voxelize(clouds: torch.Tensor) -> torch.Tensor:
        index = ((clouds[..., :3] - bounds[:3]) / size).floor().long()
        inside = ((index >= 0) & (index < cells)).all(-1)
        cloud = torch.arange(len(clouds), device="cuda")[:, None]
        keys = ((cloud * cells[2] + index[..., 2]) * cells[1] + index[..., 1]) * cells[0] + index[..., 0]
        keys, order = keys[inside].sort(stable=True)
        _, voxel, counts = keys.unique_consecutive(return_inverse=True, return_counts=True)
        slot = torch.arange(len(keys), device="cuda") - (counts.cumsum(0) - counts)[voxel]
        kept = slot < grid[2]
        voxels = clouds.new_zeros(len(counts), grid[2], clouds.shape[-1])
        voxels[voxel[kept], slot[kept]] = clouds[inside][order[kept]]
        return voxels

    return voxelize


def time_voxelizers(case: str, points: np.ndarray, grid: Grid, batch: int) -> None:
    clouds = torch.from_numpy(points.astype(np.float32)).cuda().repeat(batch, 1, 1)
    voxelize = sort_voxelizer(grid)
    report(case, "PyTorch sort", batch, lambda: voxelize(clouds))
    try:
        from cumm import tensorview
        from spconv.utils import Point2VoxelGPU3d
    except ImportError:
        return

    generator = Point2VoxelGPU3d(grid[1], grid[0], points.shape[1], grid[3], grid[2])
    resident = [tensorview.from_numpy(points.astype(np.float32)).cuda() for _ in range(batch)]
    report(case, "spconv", batch, lambda: [generator.point_to_voxel_hash(cloud) for cloud in resident])


def main() -> None:
    squares = frames(256, 576, 576)
    report(
        "normalize 576x576 to f16, batch 256",
        "PyTorch",
        256,
        lambda: normalized(squares.permute(0, 3, 1, 2).float()).half().contiguous(),
    )
    full_hd, wide = frames(96, 1920, 1080), frames(64, 1600, 900)
    report("letterbox 1920x1080 to 640 f32, batch 64", "PyTorch", 64, lambda: letterbox(full_hd[:64]))
    report("letterbox 1600x900 to 640 f32, batch 64", "PyTorch", 64, lambda: letterbox(wide))
    report("clip 1920x1080 to 224 f32, batch 96", "PyTorch", 96, lambda: clip(full_hd))
    clouds = Path(sys.argv[1]) / "clouds"
    if clouds.exists():
        kitti = np.fromfile(clouds / "kitti_000000.bin", np.float32).reshape(-1, 4)
        time_voxelizers("voxelize KITTI pillars, batch 64", kitti, KITTI, 64)
        sweeps = np.fromfile(clouds / "nuscenes_10sweeps_f16.bin", np.float16).reshape(-1, 5)
        time_voxelizers("voxelize nuScenes 10 sweeps, alone", sweeps, NUSCENES, 1)


if __name__ == "__main__":
    CONSTANTS = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], device="cuda").view(2, 1, 3, 1, 1)
    main()
