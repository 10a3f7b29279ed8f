#!/usr/bin/env bash
# Runs each job with --device cpu and --device cuda, and compares every file, message and exit status.
# Usage: device_parity.sh PROGRAM SAMPLE_DATA [REAL_DATA]
set -euo pipefail

program=$(realpath "$1")
sample=$(realpath "$2")
data=${3:+$(realpath "$3")}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cases=0

# A case must also succeed, or two equal failures would pass. One that hangs is killed, and so gets named.
compare() {
  local folder=$work/$1 device
  shift
  for device in cpu cuda; do
    mkdir -p "$folder/$device"
    (cd "$folder/$device" && timeout --signal KILL 180 "$program" "$@" --device $device --quiet -j 4 2>messages) || {
      echo "fails on $device: $1 ... ${*: -6}: $(head -n 3 "$folder/$device/messages")"
      return
    }
  done
  if diff -rq --exclude=.tensorprep "$folder/cpu" "$folder/cuda"; then touch "$folder.same"; else echo "differs: $1 ... ${*: -6}"; fi
  rm -rf "$folder"
}

check() {
  while (($(jobs -rp | wc -l) >= 8)); do wait -n || true; done
  cases=$((cases + 1))
  compare $cases "$@" &
}

check_images() {
  local preset filter
  for preset in ultralytics ultralytics-val yolox mmdet detr affine ultralytics-predict ultralytics-rect-val sam torchvision-detection; do check letterbox "$@" -o out/ --keep-extension --preset $preset; done
  for preset in imagenet torchvision timm clip dinov2 vit rf-detr mmdeploy openai-clip meta-dinov2 torchvision-v2 ultralytics-classify \
    rt-detr rf-detr-predict sam2 qwen2-vl siglip2-naflex internvl paddleocr-det keras; do
    check normalize "$@" -o out/ --keep-extension --preset $preset
  done
  for filter in cv-area cv-nearest cv-cubic pil-bicubic pil-lanczos pil-nearest torch-bicubic torch-nearest torch-float-bicubic; do check letterbox "$@" -o out.npz --size 416 --filter $filter --dtype f16 --layout nhwc; done
  check letterbox "$@" -o out.safetensors --preset detr --short-side 200 --dtype bf16
  check normalize "$@" -o out.bin --size 300x200 --channels gray --dtype u8
}

# Every class of Hugging Face's processors, with its defaults.
check_models() {
  local class
  for class in $("$program" presets | grep -oE '^  \w+ImageProcessor'); do
    echo "{\"image_processor_type\": \"$class\"}" >"$work/$class.json"
    check normalize "$@" -o out/ --model "$work/$class.json"
  done
}

check_containers() {
  tar -cf "$work/pictures.tar" -C "$sample/pictures" .
  cat "$sample"/pictures/*.jpg >"$work/frames.mjpeg"
  tail -c $((3 * 96 * 64 * 3 / 2)) "$sample/pictures/square.png" >"$work/frames.yuv"
  printf '{"input": "%s", "boxes": %s}\n' "$sample/pictures/park.jpg" '[]' "$sample/pictures/square.png" '[[1, 2, 90, 33]]' \
    "$sample/pictures/street.jpg" '[[5, 5, 300, 200], [101, 7, 140, 99]]' >"$work/boxes.jsonl"
  check letterbox "$sample/pictures" out.npy --tile 200x150 --size 128 --dtype f16
  check normalize "$sample/pictures" out.npz --boxes "$work/boxes.jsonl" --preset qwen2-vl
  check normalize "$sample/pictures" out/ --boxes "$work/boxes.jsonl" --format png
  check letterbox "$work/pictures.tar" "$work/frames.mjpeg" -o out.tar
  check letterbox "$work/pictures.tar" out/ --pack 2 --format npz
  check voxelize "$sample/scan.pcd" out.tar
  check letterbox "$work/frames.yuv" out.npy --raw 96x64:nv12 --size 40
  check normalize "$work/frames.yuv" out.npy --raw 96x64:yuv420p --preset clip --yuv bt709
  check letterbox "$work/frames.yuv" out.npy --raw 96x64:nv12 --tile 33x21 --size 33x21 --yuv-range full
  check normalize "$work/frames.yuv" out.npz --raw 96x64:yuv420p --tile 45x31 --preset internvl
}

check_clouds() {
  local features
  for features in raw mean pillar pillar-legacy pillar-xy first dynamic; do check voxelize "$@" -o out.npz --features $features; done
  check voxelize "$@" -o out.bin --pad-voxels --max-voxels 3000 --dtype f16
  check voxelize "$@" -o out/ --range auto --voxel-size 0.1,0.1,0.1 --max-points-per-voxel 3
}

# Any bytes will do for labels, and a camera that looks along x for a calibration.
check_scans() {
  local scans=$work/scans name rule crop=(--kitti-calib "$work/calib.txt" --image-size 1224x370)
  mkdir "$scans"
  "$program" voxelize "$sample/scan.pcd" "$work/points.bin" --features dynamic --quiet
  for name in 3000 5000 9000; do
    head -c $((16 * name)) "$work/points.bin" >"$scans/$name.bin"
    head -c $((4 * name)) "$sample/pictures/street.jpg" | tr '\000-\377' '[\000*128][\001*]' >"$scans/$name.label"
    printf '{"name": "%s", "sweeps": [{"path": "%s", "time_lag": 0}, {"path": "%s", "time_lag": 0.05, "transform": %s}]}\n' \
      $name "$scans/$name.bin" "$scans/3000.bin" '[0.8, -0.6, 0, 1.1, 0.6, 0.8, 0, -2.3, 0, 0, 1, 0.1, 0, 0, 0, 1]'
  done >"$work/sweeps.jsonl"
  printf 'P2: 700 0 600 45 0 700 180 0.3 0 0 1 0.005\nTr: 0.01 -1 0 0 0 0.01 -1 -0.1 1 0.01 0 -0.3\n' >"$work/calib.txt"
  check voxelize "$scans" out.npz "${crop[@]}" --labels "$scans" --point-index --max-voxels 100 --max-points-per-voxel 3
  check voxelize "$scans" out.npz "${crop[@]}" --labels "$scans" --fov-rule mmdet3d --pad-voxels --max-voxels 900
  check voxelize "$scans" out.npz "${crop[@]}" --features dynamic --dtype f16
  check voxelize "$scans" out.npz --preset torchsparse --labels "$scans" --point-index
  check voxelize "$scans" out/ "${crop[@]}" --preset torchsparse --voxel-size 0.4 --features mean
  for rule in openpcdet mmdet3d mmdet3d-plain; do
    check voxelize --sweeps "$work/sweeps.jsonl" -o out.npz --sweep-rule $rule --point-fields x,y,z,intensity --preset nuscenes-pillars --point-index
  done
}

check_masks() {
  local mode
  for mode in semantic binary instance objects; do check masks "$@" -o out/ --mode $mode; done
  check masks "$@" -o out/ --overlap last --crowd ignore --letterbox 640
  check masks "$@" -o out/ --overlap ignore --mode instance --palette
  check masks "$@" -o out.npz --mode targets
  check masks "$@" -o out.npz --mode targets --mask-size 56 --target-rule detectron2
}

check_other_labels() {
  local fill mode
  for fill in pillow opencv; do
    check masks "$1/coco/coco_val2014_100.json" out/ --fill $fill --mode instance
    check masks "$1/coco/lvis_val_100.json" out.npy --fill $fill --size 200x120 --random-flip --overlap ignore
  done
  for mode in semantic instance; do
    check masks "$1/labels/labelme" out/ --images "$1/labels/labelme" --mode $mode --tile 256
    check masks "$1/labels/panoptic/panoptic_examples.json" out/ --mode $mode
    check masks "$1/labels/voc" out.npy --from png --mode $mode --preset torchvision --background 255
  done
}

check letterbox "$sample/pictures/street.jpg" out.bin
check normalize "$sample/pictures/street.jpg" out.bin
check voxelize "$sample/scan.pcd"
check_containers
check_scans
check masks "$sample/annotations.json" masks/
check masks "$sample/labelme" out.npy --images "$sample/pictures" --mode instance --letterbox 320
check masks "$sample/yolo/labels" out/ --from yolo --images "$sample/pictures"
check masks "$sample/yolo/labels" out.npy --from yolo --images "$sample/pictures" --preset ultralytics-seg
((${TENSORPREP_FEWER_CASES:-1} > 1)) || check_models "$sample/pictures"
if [[ -z $data ]]; then
  check_images "$sample/pictures"
  check_clouds "$sample/scan.pcd"
  check_masks "$sample/annotations.json"
else
  check_images "$data"/images/photos "$data"/images/formats/*.{jpg,png,pgm,ppm}
  check letterbox "$data/images/photos" out/ --jpeg cpu
  check normalize "$data"/images/*/*.jpg -o out/ --keep-extension --dtype u8 --exif apply
  check letterbox "$data/images/photos/bus.jpg" out.bin
  check normalize "$data/images/photos/bus.jpg" out.bin
  check_clouds "$data"/clouds/{kitti*.bin,*.pcd}
  check voxelize "$data/clouds/vlp16_autoware_u8_intensity.pcd"
  check voxelize "$data/clouds/kitti_000000.bin" --preset kitti-second
  check voxelize "$data/clouds/kitti_000000.bin" --preset torchsparse --point-index
  for rule in openpcdet mmdet3d; do
    check voxelize "$data/clouds/kitti_000000.bin" --kitti-calib "$data/clouds/kitti_000000_calib.txt" --image-size 1224x370 --fov-rule $rule --point-index
  done
  check voxelize "$data"/clouds/*.las -o out/ --origin auto --range auto --voxel-size 5 --features mean --max-points-per-voxel none --label-field classification
  for preset in nuscenes-pillars nuscenes-centerpoint waymo-pillars waymo-voxels; do
    check voxelize "$data/clouds/nuscenes_10sweeps_f16.bin" --preset $preset --point-dtype f16 --features pillar
  done
  check_masks "$data/coco/coco_val2014_100.json"
  check_other_labels "$data"
  check masks "$data/coco/coco_val2014_100_results_rle.json" out/ --annotations "$data/coco/coco_val2014_100.json" --overlap score
  for file in "$data"/coco/*.json; do check masks "$file" masks/; done
fi
# Digests made on one device, in one format, hold for another of each.
same_digests() {
  cd "$work"
  "$program" letterbox "$sample/pictures" cpu/ --device cpu --quiet
  "$program" letterbox "$sample/pictures" cuda/ --device cuda --quiet --format safetensors
  "$program" digest cpu | sed 's|cpu/\(.*\)npy|cuda/\1safetensors|' | "$program" digest --check - --quiet
}

# A run long enough for auto to take up the GPU midway, with damaged files among the rest.
same_after_switching() {
  # Under a sanitizer each file takes at least ten times as long, so fewer make a run that is long enough.
  local device rounds=$((${TENSORPREP_FEWER_CASES:-1} > 1 ? 150 : 1000))
  mkdir "$work/long" && cd "$work/long"
  head -c 9000 "$sample/pictures/street.jpg" >cut.jpg
  { cat cut.jpg && tail -c 9000 "$sample/pictures/street.jpg"; } >spliced.jpg
  for _ in $(seq $rounds); do printf '%s\n' "$sample"/pictures/*.jpg "$sample"/pictures/*.jpg cut.jpg spliced.jpg; done >list
  for device in cpu auto; do
    "$program" letterbox --list list - --size 64 --skip-failed --device $device -j 2 --quiet --stats 2>"$device.log" | sha256sum >"$device.sum"
    grep -F .jpg "$device.log" >>"$device.sum"
  done
  grep -q 'device cuda:0 .* and cpu for' auto.log && cmp cpu.sum auto.sum
}

for step in same_digests same_after_switching; do
  cases=$((cases + 1))
  if ($step); then touch "$work/$step.same"; else echo "fails: $step"; fi
done
wait

same=$(find "$work" -maxdepth 1 -name '*.same' | wc -l)
echo "$same of $cases commands"
((same == cases))
