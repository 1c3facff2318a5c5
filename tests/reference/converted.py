"""Checkpoints as their frameworks save them: converted or sharded, and run on a real photograph."""

import json
import pickle
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import skimage.data
import torch
from detectron2.data.transforms import ResizeShortestEdge
from harness import TOP, Checks, dlbench, infer
from networks import load_reference
from PIL import Image
from safetensors.torch import save_file

SMALL = ("--size", "small")


def exported(workload, scratch):
    dlbench("export", "--workload", workload, "--output", scratch / workload, *SMALL)
    return load_reference(workload, scratch / workload)


def converted(path):
    output = path.with_suffix(".safetensors")
    subprocess.run([sys.executable, TOP / "contrib/convert_weights.py", path, output], check=True)
    return output


def check_same(checks, what, workload, weights, output):
    ours = infer(workload, *SMALL, "--weights", weights)[output]
    checks.expect(what, np.array_equal(ours, infer(workload, *SMALL)[output]))


def check_detectron2(checks, scratch):
    reference = exported("d2-mask-rcnn", scratch)
    arrays = {name: tensor.numpy() for name, tensor in reference.model.state_dict().items()}
    (scratch / "zoo.pkl").write_bytes(pickle.dumps({"model": arrays, "__author__": "test"}, 2))
    weights, photograph = converted(scratch / "zoo.pkl"), skimage.data.chelsea()
    check_same(checks, "a Detectron2 .pkl", "d2-mask-rcnn", weights, "detections")

    Image.fromarray(photograph).save(scratch / "cat.png")
    resize = ResizeShortestEdge([reference.config["min_size"]] * 2, reference.config["max_size"])
    blue_first = photograph[:, :, ::-1]
    image = torch.tensor(resize.get_transform(blue_first).apply_image(blue_first)).movedim(2, 0)
    batch = [{"image": image, "height": photograph.shape[0], "width": photograph.shape[1]}]
    theirs = reference.rows(reference.model(batch)[0]["instances"]).numpy()
    ours = infer("d2-mask-rcnn", *SMALL, "--weights", weights, "--input", scratch / "cat.png")
    checks.compare("Detectron2 on a photograph", ours["detections"], theirs)


def check_torchvision(checks, scratch):
    torch.save({"model": exported("retinanet", scratch).model.state_dict()}, scratch / "net.pth")
    check_same(
        checks, "a torchvision .pth", "retinanet", converted(scratch / "net.pth"), "detections"
    )


def check_shards(checks, scratch):
    weights, folder = exported("llama3.1-8b", scratch).weights(), scratch / "sharded"
    files = {name: f"part-{i % 3}.safetensors" for i, name in enumerate(weights)}
    folder.mkdir()
    for file in set(files.values()):
        save_file({name: weights[name] for name in files if files[name] == file}, folder / file)
    (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": files}))
    check_same(checks, "three shards", "llama3.1-8b", folder, "logits")


if __name__ == "__main__":
    checks = Checks()
    with tempfile.TemporaryDirectory() as scratch, torch.no_grad():
        for check in (check_detectron2, check_torchvision, check_shards):
            check(checks, Path(scratch))
    checks.finish()
