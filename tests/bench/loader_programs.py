"""JPEG files to 224x224 f16 batches by torchvision's recipe, as a good engineer would do it with each library.

Each program is a generator of PyTorch tensors on the device, which goes round and round its list of paths.
"""

import itertools
import os
import shutil
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import torch
from PIL import Image
from torch.utils.data import DataLoader
from torchvision import io, transforms
from torchvision.transforms.v2 import functional

DEVICE = "cuda" if shutil.which("nvidia-smi") else "cpu"
RESIZED, SIDE = 256, 224
MEAN, STD = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]


def cores():
    return len(os.sched_getaffinity(0))


def reference(path):
    steps = transforms.Resize(RESIZED), transforms.CenterCrop(SIDE), transforms.ToTensor()
    recipe = transforms.Compose([*steps, transforms.Normalize(MEAN, STD)])
    return recipe(Image.open(path).convert("RGB")).half().numpy()


def groups(paths, size):
    endless = itertools.cycle(paths)
    while True:
        yield list(itertools.islice(endless, size))


def cropped(picture):
    return functional.center_crop(functional.resize(picture, [RESIZED]), [SIDE])


@cache
def constants():
    return torch.tensor([[255] * 3, MEAN, STD], device=DEVICE)[..., None, None]


def normalized(levels):
    white, mean, std = constants()
    return (levels.contiguous() / white).sub_(mean).div_(std).half()


def as_nchw(batch, channels_last):
    """A view, with which a model in PyTorch's channels-last format needs no copy."""
    return batch.permute(0, 3, 1, 2) if channels_last else batch


def tensorprep(paths, batch_size, channels_last=False):
    import tensorprep as tp

    recipe = {"preset": "torchvision", "dtype": "f16", "layout": "nhwc" if channels_last else "nchw"}
    loader = tp.Loader(paths, batch_size=batch_size, device=DEVICE, framework="torch", **recipe)
    while True:
        for batch in loader:
            yield as_nchw(batch["images"], channels_last)


def dali(
    paths, batch_size, threads_a_core, prefetch, roi, mmap, hints, decoder="mixed", channels_last=False, **decoding
):
    from nvidia.dali import fn, math, pipeline_def, types
    from nvidia.dali.plugin.pytorch import DALIGenericIterator

    on_gpu = DEVICE == "cuda"
    # Tying the decoder's threads to cores of DALI's choice could undo a limit on the cores.
    decoding.update(device=decoder if on_gpu else "cpu", affine=False)
    if hints:
        width, height = map(max, zip(*(Image.open(path).size for path in set(paths)), strict=True))
        decoding.update(preallocate_width_hint=width, preallocate_height_hint=height)

    @pipeline_def(
        batch_size=batch_size,
        num_threads=max(1, round(threads_a_core * cores())),
        device_id=0 if on_gpu else None,
        prefetch_queue_depth=prefetch,
    )
    def pipeline():
        files, _ = fn.readers.file(files=paths, dont_use_mmap=not mmap, prefetch_queue_depth=2)
        if roi:
            shape = fn.peek_image_shape(files, dtype=types.FLOAT)
            side = math.min(shape[0], shape[1]) * (SIDE / RESIZED)
            pictures, size = fn.decoders.image_crop(files, crop_h=side, crop_w=side, **decoding), {"size": [SIDE, SIDE]}
        else:
            pictures, size = fn.decoders.image(files, **decoding), {"resize_shorter": RESIZED}
        return fn.crop_mirror_normalize(
            fn.resize(pictures.gpu() if on_gpu else pictures, interp_type=types.INTERP_LINEAR, antialias=True, **size),
            crop=[SIDE, SIDE],
            # This puts the crop of a 4:3 picture where torchvision puts it.
            rounding="truncate",
            mean=[255 * value for value in MEAN],
            std=[255 * value for value in STD],
            dtype=types.FLOAT16,
            output_layout="HWC" if channels_last else "CHW",
        )

    for (batch,) in DALIGenericIterator(pipeline(), ["images"]):
        yield as_nchw(batch["images"], channels_last)


def central_square(picture):
    half = min(picture.height, picture.width) * SIDE / RESIZED / 2
    y, x = picture.height / 2, picture.width / 2
    return y - half, x - half, y + half, x + half


def cv_cuda(paths, batch_size, hardware_load, decoders=2):
    """Two decoders work ahead, each into pictures that it keeps. Only the part that the crop keeps is resized."""
    import cvcuda
    from nvidia import nvimgcodec

    def decode(decoder, stream, group, pictures):
        pictures = decoder.read(group, images=pictures, cuda_stream=stream.cuda_stream)
        stream.synchronize()
        return decoder, stream, pictures

    def new_decoder():
        kinds = nvimgcodec.BackendKind
        others = map(nvimgcodec.Backend, [kinds.GPU_ONLY, kinds.HYBRID_CPU_GPU, kinds.CPU_ONLY])
        backends = [nvimgcodec.Backend(kinds.HW_GPU_ONLY, hardware_load), *others]
        return nvimgcodec.Decoder(device_id=0, max_num_cpu_threads=max(1, cores() // 2), backends=backends)

    levels = torch.empty((batch_size, SIDE, SIDE, 3), dtype=torch.uint8, device="cuda")
    crops = cvcuda.as_images(list(levels), cvcuda.Format.RGB8)
    upcoming = groups(paths, batch_size)
    with ThreadPoolExecutor(decoders) as pool:
        pending = deque(
            pool.submit(decode, new_decoder(), torch.cuda.Stream(), next(upcoming), None) for _ in range(decoders)
        )
        for group in upcoming:
            decoder, stream, pictures = pending.popleft().result()
            sources = cvcuda.as_images(pictures, cvcuda.Format.RGB8)
            squares = list(map(central_square, pictures))
            cvcuda.hq_resize_into(crops, sources, antialias=True, roi=squares, interpolation=cvcuda.Interp.LINEAR)
            batch = normalized(levels.permute(0, 3, 1, 2))
            # The decoder may overwrite its pictures only after they have been read.
            torch.cuda.current_stream().synchronize()
            pending.append(pool.submit(decode, decoder, stream, group, pictures))
            yield batch


def torchvision_cuda(paths, batch_size):
    """nvJPEG decodes a batch while a thread reads the next one."""

    def read(group):
        return list(map(io.read_file, group))

    upcoming = groups(paths, batch_size)
    with ThreadPoolExecutor(1) as pool:
        pending = pool.submit(read, next(upcoming))
        for group in upcoming:
            files, pending = pending.result(), pool.submit(read, group)
            pictures = io.decode_jpeg(files, mode=io.ImageReadMode.RGB, device=DEVICE)
            yield normalized(torch.stack(list(map(cropped, pictures))))


def in_workers(load, paths, batch_size):
    """Workers hand over 8-bit levels, which are cheapest to move. Each makes a sixteenth of a batch, since whole
    batches would arrive in bursts that are longer than a round."""
    pieces = iter(
        DataLoader(
            paths,
            batch_sampler=groups(range(len(paths)), batch_size // 16),
            collate_fn=lambda group: torch.stack(list(map(load, group))),
            num_workers=cores(),
            pin_memory=DEVICE == "cuda",
        )
    )
    while True:
        yield normalized(torch.cat([piece.to(DEVICE, non_blocking=True) for piece in itertools.islice(pieces, 16)]))


def torchvision(paths, batch_size):
    return in_workers(lambda path: cropped(io.decode_image(path, mode=io.ImageReadMode.RGB)), paths, batch_size)


def pillow(paths, batch_size):
    return in_workers(
        lambda path: functional.pil_to_tensor(cropped(Image.open(path).convert("RGB"))), paths, batch_size
    )
