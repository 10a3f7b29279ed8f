"""Finding and reading a model's files, and the flags that a model stands for.

tests/conformance_pytorch checks the values.
"""

import json
import os
import tomllib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from support import references, tool

PICTURES = tool.SAMPLES / "pictures"
STREET = PICTURES / "street.jpg"
RECIPES = json.loads(tool.run("presets", "--json").stdout)
CLIP = {"image_processor_type": "CLIPImageProcessor", "crop_size": 99}


def save(files, folder="model"):
    Path(folder).mkdir(parents=True, exist_ok=True)
    for name, document in files.items():
        Path(folder, f"{name}.json").write_text(json.dumps(document))
    return folder


def model_of(kind, **keys):
    return save({"preprocessor_config": {"image_processor_type": f"{kind}ImageProcessor", **keys}})


def printed(*flags, command="normalize", **options):
    return tomllib.loads(tool.run(command, "--print-config", *flags, **options).stdout.decode())


def refusal(*flags, command="normalize"):
    return tool.run(command, "--print-config", *flags, status=2).stderr


@pytest.mark.parametrize(
    "files",
    [
        {"preprocessor_config": CLIP},
        {"preprocessor_config": CLIP, "processor_config": {"image_token": "<image>"}, "config": {"model_type": "vit"}},
        {"processor_config": {"image_processor": CLIP}, "config": {"model_type": "llava"}},
        {"preprocessor_config": {"crop_size": 99}, "config": {"model_type": "clip"}},
        {"preprocessor_config": {"crop_size": 99, "feature_extractor_type": "CLIPFeatureExtractor"}},
    ],
)
def test_a_folder_and_each_of_its_files_name_the_same_model(files):
    want = printed("--model", save({"preprocessor_config": CLIP}, "plain"))
    assert (want["crop"], want["filter"], want["tensor-name"]) == ("99x99", "torch-bicubic", "pixel_values")
    for path in [save(files), *Path("model").iterdir()]:
        assert printed("--model", path, "--strict") == want


def test_a_file_as_an_editor_saves_it():
    want = printed("--model", model_of("Sam"))
    text = json.dumps({"image_processor_type": "SamImageProcessor"}, indent=2) + "\n\n"
    Path("model/preprocessor_config.json").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert printed("--model", "model") == want


@pytest.mark.parametrize(
    ("variable", "below"), [("HF_HUB_CACHE", ""), ("HF_HOME", "hub"), ("HOME", ".cache/huggingface/hub")]
)
def test_a_name_is_looked_up_in_the_cache(variable, below):
    cached = Path("cache", below, "models--org--name")
    save({"preprocessor_config": CLIP}, cached / "snapshots/abc")
    save({"preprocessor_config": CLIP | {"crop_size": 11}}, cached / "snapshots/older")
    (cached / "refs").mkdir()
    (cached / "refs/main").write_text("abc")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("HF_", "HUG", "XDG_"))}
    environment[variable] = "cache"
    assert printed("--model", "org/name", env=environment)["crop"] == "99x99"
    missing = tool.run("normalize", STREET, "--model", "org/other", env=environment, status=2).stderr
    assert "org/other" in missing and "never downloads" in missing


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, "there is no preprocessor_config.json"),
        ({"config": {"model_type": "bert"}}, "there is no preprocessor_config.json"),
        ({"preprocessor_config": []}, "preprocessor_config.json: it is not a JSON object"),
        ({"preprocessor_config": {"size": 9}, "config": {"model_type": "owlv2"}}, "owlv2 cannot be reproduced"),
        ({"preprocessor_config": CLIP | {"size": "big"}}, 'its size is "big"'),
        ({"preprocessor_config": CLIP | {"do_resize": 1}}, "its do_resize is 1"),
        ({"preprocessor_config": CLIP | {"image_std": 0}}, "std must be finite and not 0"),
        ({"config": {"pretrained_cfg": {"interpolation": "box"}}}, "interpolation cannot be reproduced"),
        ({"config": {"pretrained_cfg": {"input_size": [4, 9, 9]}}}, "input_size cannot be reproduced"),
    ],
)
def test_a_fault_names_the_file_and_the_cause(files, cause):
    message = refusal("--model", save(files))
    assert cause in message and "model" in message.removeprefix("tensorprep: --model")


@pytest.mark.parametrize(
    ("kind", "step"), [("Detr", {"do_sharpen": True}), ("Qwen2VL", {"do_sharpen": True}), ("ViT", {"do_blur": True})]
)
def test_a_refusal_gives_flags_that_do_all_the_rest(kind, step):
    cause, flags = refusal("--model", model_of(kind, **step)).split("normalize comes nearest with ")
    assert next(iter(step)) in cause
    assert printed(*flags.split(), "--tensor-name", "pixel_values") | {"crop-rounding": ""} == printed(
        "--model", model_of(kind)
    ) | {"crop-rounding": ""}


def test_the_backend_may_be_chosen_after_a_config_has_named_the_model():
    Path("job.toml").write_text(f'model = "{model_of("CLIP")}"\n')
    assert printed("--config", "job.toml", "--hf-backend", "pillow") == printed("--preset", "clip") | {
        "tensor-name": "pixel_values"
    }
    assert (
        "one backend"
        in tool.run("normalize", "--print-config", "--model", model_of("Sam2"), "--hf-backend", "pillow").stderr
    )
    assert (
        "--hf-backend has no effect"
        in tool.run("normalize", STREET, "a.npy", "--hf-backend", "pillow", status=2).stderr
    )


@pytest.mark.parametrize(
    "recipe", [row for row in RECIPES if row["command"] != "voxelize"], ids=lambda row: row["name"]
)
def test_a_printed_config_needs_neither_the_model_nor_the_preset(recipe):
    is_class = recipe["kind"] == "class"
    flags = (
        ["--model", model_of(recipe["name"].removesuffix("ImageProcessor"))]
        if is_class
        else ["--preset", recipe["name"]]
    )
    for command in ("letterbox", "normalize") if is_class else [recipe["command"]]:
        config = tool.run(command, "--print-config", "--strict", *flags).stdout
        Path("job.toml").write_bytes(config)
        assert tool.run(command, "--print-config", "--config", "job.toml").stdout == config


def test_constants_that_override_a_model_are_in_its_configs_units():
    flags = ["--model", model_of("CLIP"), "--strict"]
    tool.run("normalize", STREET, "levels.npy", *flags, "--dtype", "u8")
    tool.run("normalize", STREET, "values.npy", *flags, "--mean", "0", "--std", "0.5")
    assert tool.differing(np.load("values.npy"), np.load("levels.npy") / np.float32(127.5)) == 0


def test_one_number_of_a_models_rule_is_changed_alone():
    rule = printed("--model", model_of("Qwen2VL", patch_size=16), "--size-rule", "qwen2-vl:max=50176")["size-rule"]
    assert rule == "qwen2-vl:max=50176,min=3136,multiple=32"


@pytest.mark.parametrize(("kind", "flag"), [("DeiT", "--crop"), ("Sam", "--pad-to")])
def test_a_size_that_leaves_the_tensor_as_it_is_gets_a_hint(kind, flag):
    flags = ["normalize", "--print-config", "--model", model_of(kind), "--size", "99"]
    assert (flag in tool.run(*flags).stderr, tool.run(*flags, flag, "200").stderr) == (True, "")


def test_code_of_a_models_own_is_not_passed_over():
    own = model_of("Siglip", auto_map={"AutoImageProcessor": "own.Siglip"})
    assert "auto_map" in tool.run("normalize", STREET, "out.npy", "--strict", "--model", own, status=1).stderr
    assert "cannot be reproduced" in refusal(
        "--model", save({"preprocessor_config": {"image_processor_type": "CLIPImageProcessorV2"}})
    )


def test_a_preset_of_another_command_points_there():
    assert "use tensorprep letterbox" in refusal("--preset", "sam")
    assert "use tensorprep normalize" in refusal("--preset", "qwen2-vl", command="letterbox")
    assert "use tensorprep voxelize" in refusal("--preset", "kitti-pillars")
    assert "use tensorprep normalize" in refusal("--preset", "clip", command="voxelize")
    assert "use tensorprep voxelize" in refusal("--preset", "kitti-pillars", command="masks")
    assert "use tensorprep masks" in refusal("--preset", "ultralytics-seg")


def test_flags_of_the_other_framing_need_a_model_that_has_it():
    assert "--stride is a setting of letterbox" in refusal("--stride", "32")
    assert "--crop is a setting of normalize" in refusal("--crop", "32", command="letterbox")
    assert printed("--model", model_of("Detr"), "--stride", "32")["stride"] == 32
    assert printed("--model", model_of("CLIP"), "--crop", "32", command="letterbox")["crop"] == "32x32"


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--size-rule best", "'best' is not one of"),
        ("--size-rule qwen2-vl:most=9", "'most' is not one of multiple, min, max"),
        ("--size-rule qwen2-vl:multiple=0", "multiple: '0' is not a whole number"),
        ("--size-rule dpt", "dpt needs --size"),
        ("--views quarters:max=2", "quarters takes no numbers"),
        ("--views llava-next --size 9", "needs --canvases"),
        ("--views quarters --filter torch-float-bilinear", "need a filter that gives 8 bits"),
        ("--views quarters --patches rows", "--patches exclude --views"),
        ("--patches rows:frames=2 --layout nhwc", "need --layout nchw"),
        ("--arrays grid=grid-hw", "needs --patches"),
        ("--arrays images=one", "two arrays are named images"),
        ("--arrays ../up=one", "letters, digits and underscores"),
        ("--filter torch-float-bicubic --dtype u8", "no u8 output"),
    ],
)
def test_settings_that_cannot_work(flags, cause):
    assert cause in refusal(*flags.split())


@pytest.mark.parametrize(
    ("size", "flags", "cause"),
    [
        ((900, 4), "--preset qwen2-vl", "more than 200 times"),
        ((20, 40), "--size-rule multiple:down=32", "resized to 0x32"),
        ((20, 40), "--patches rows:size=8", "multiples of 8"),
        ((20, 40), "--patches padded:size=2,count=9", "200 --patches"),
        ((1, 40), "--views quarters --size 9", "0x20 pixels"),
        ((9, 9), "--views smolvlm:longest=4000 --size 2", "more than 65536 tiles"),
    ],
)
def test_a_picture_that_a_rule_cannot_take_fails_by_name(size, flags, cause):
    Image.new("RGB", size).save("odd.png")
    message = tool.run("normalize", "odd.png", "out.npz", *flags.split(), status=1).stderr
    assert "odd.png" in message and cause in message


def test_patches_are_the_same_in_every_kind_of_output():
    """A large f32 tensor reaches a folder as levels, and a stack as values."""
    flags = [
        "--patches",
        "rows:size=14,merge=2,frames=2",
        "--size",
        "1120x840",
        "--filter",
        "pil-bicubic",
        "--arrays",
        "grid=grid-thw",
    ]
    planes = references.imagenet(references.pillow_load(STREET).resize((1120, 840), Image.BICUBIC))
    blocks = np.repeat(planes.reshape(3, 1, 30, 2, 14, 40, 2, 14), 2, axis=1)
    want = blocks.transpose(2, 5, 3, 6, 0, 1, 4, 7).reshape(-1, 1176)
    tool.run("normalize", STREET, "-o", "out/", *flags)
    tool.run("normalize", STREET, STREET, "-o", "two.npz", *flags)
    assert tool.differing(np.load("out/street.npy"), want) == 0
    assert tool.differing(np.load("two.npz")["images"], np.concatenate([want, want])) == 0
    assert np.load("two.npz")["grid"].tolist() == np.load("out/street.grid.npy").tolist() * 2 == [[1, 60, 80]] * 2


def test_each_tile_leads_back_to_its_place():
    Image.new("RGB", (300, 100)).save("wide.png")
    tool.run("normalize", "wide.png", "out.npz", "--preset", "internvl", "--size", "50", "--views", "internvl:max=3")
    corners = [
        np.reshape(region["to_source"], (3, 3)) @ [50, 50, 1] for region in tool.records("out.npz")[0]["regions"]
    ]
    assert np.array(corners).tolist() == [[100, 100, 1], [200, 100, 1], [300, 100, 1], [300, 100, 1]]


@pytest.mark.parametrize("kind", ["LlavaNext", "Siglip2", "Sam"])
def test_a_folder_of_a_model_is_resumed_compared_and_inspected(kind):
    flags = ["--model", model_of(kind)]
    tool.run("normalize", PICTURES, "files/", *flags)
    tool.run("normalize", PICTURES, "packed/", *flags, "--format", "npz")
    tool.run("compare", "files", "packed")
    assert b"pixel_values" in tool.run("inspect", "packed/street.npz").stdout
    before = tool.contents("files")
    sorted(Path("files").glob("street.*.npy"))[0].unlink()
    tool.run("normalize", PICTURES, "files/", *flags, "--resume")
    assert tool.contents("files") == before
    assert (
        "crop"
        in tool.run(
            "normalize", PICTURES, "files/", "--model", model_of("CLIP", crop_size=9), "--resume", status=2
        ).stderr
    )


def test_tiles_are_previewed_and_patches_are_not():
    tool.run("normalize", STREET, "tiles.npz", "--model", model_of("LlavaNext"), "--hf-backend", "pillow")
    tool.run("preview", "tiles.npz", "first.png", "--index", "0")
    assert (
        tool.differing(
            tool.png("first.png"), np.array(references.pillow_load(STREET).resize((224, 224), Image.BICUBIC))
        )
        == 0
    )
    tool.run("normalize", STREET, "patches.npz", "--preset", "qwen2-vl")
    assert "patches are no picture" in tool.run("preview", "patches.npz", "out.png", status=1).stderr
    assert "patches are not searched" in tool.run("match", STREET, "patches.npz", status=1).stderr


@pytest.mark.parametrize(
    "flags",
    [
        "--preset qwen2-vl",
        "--size 672 --patches rows:size=7,merge=3,frames=3 --channels bgr",
        "--size 672 --patches planes:size=336",
        "--size 672 --patches rows:size=16,merge=2 --layout nhwc",
        "--size 672 --patches planes:frames=2 --channels gray --mean 0.4 --std 0.2",
    ],
)
def test_patches_that_stay_levels_until_they_are_written_equal_those_of_a_stack(flags):
    """A large f32 result is expanded as it is written, except in a stack of several."""
    tool.run("normalize", STREET, STREET, "-o", "two.npy", *flags.split())
    tool.run("normalize", STREET, "one.npy", *flags.split())
    tool.run("normalize", STREET, "out/", "--format", "npy", *flags.split())
    want = np.split(np.load("two.npy"), 2)[0]
    assert want.nbytes > 1 << 20
    assert np.array_equal(np.load("one.npy"), want)
    assert np.array_equal(np.load("out/street.npy"), want)
