"""The reference networks, built from a folder that `dlbench export` wrote."""

import importlib

CLASSES = {
    "resnet50": "resnet.ResNet",
    "bert": "bert.Bert",
    "retinanet": "retinanet.RetinaNet",
    "3d-unet": "unet3d.SlidingUnet",
    "whisper": "decoders.Whisper",
    "dlrm-v2": "dlrm.Dlrm",
    "rgat": "rgat.Rgat",
    "llama3.1-8b": "decoders.Llama",
    "d2-faster-rcnn": "detectron.FasterRcnn",
    "d2-retinanet": "detectron.RetinaNet",
    "d2-mask-rcnn": "detectron.MaskRcnn",
    "d2-keypoint-rcnn": "detectron.KeypointRcnn",
    "d2-panoptic-fpn": "detectron.PanopticFpn",
}


def load_reference(workload, folder):
    module, name = CLASSES[workload].split(".")
    return getattr(importlib.import_module(f".{module}", __name__), name)(folder).eval()
