"""A processor's class, some keys of its file, and the settings that transformers 5.17 makes of them."""

HONOURED = [
    ("CLIP", {"use_square_size": True, "size": {"shortest_edge": 336}}, {"size": "224x224", "short-side": None}),
    ("CLIP", {"use_square_size": False, "size": 336}, {"size": None, "short-side": 336}),
    ("Bit", {"use_square_size": True}, {"size": None, "short-side": 224}),
    ("CLIP", {"default_to_square": True, "size": 240}, {"size": "240x240", "short-side": None}),
    ("ViT", {"default_to_square": False, "size": 224}, {"size": None, "short-side": 224}),
    ("ViT", {"default_to_square": None, "size": 224}, {"size": None, "short-side": 224}),
    ("ViT", {"default_to_square": False}, {"size": "224x224"}),
    ("ViT", {"do_resize": None}, {"size": None, "short-side": None}),
    ("ViT", {"do_rescale": None, "image_mean": 128}, {"divisor": 1}),
    ("ViT", {"do_normalize": None, "image_mean": None}, {"mean": [0, 0, 0]}),
    ("CLIP", {"do_center_crop": None, "do_pad": None, "pad_size": None}, {"crop": None, "short-side": 224}),
    ("ConvNext", {"size": {"shortest_edge": 224, "longest_edge": 260}}, {"short-side": 256, "max-side": None}),
    ("Detr", {"max_size": 400}, {"short-side": 800, "max-side": 1333}),
    ("Detr", {"size": None, "max_size": 400}, {"short-side": 800, "max-side": 1333}),
    ("Detr", {"size": 1000, "default_to_square": True}, {"short-side": 1000, "max-side": 1333}),
    ("Detr", {"size": 1000, "max_size": 1200, "do_pad": None}, {"max-side": 1200, "pad-to-largest": False}),
    ("Detr", {"pad_and_return_pixel_mask": False}, {"pad-to-largest": False}),
]
