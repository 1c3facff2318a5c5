"""The reference networks, built from a folder that `dlbench export` wrote."""

import importlib

CLASSES = {
    "resnet50": "resnet.ResNet",
    "bert": "bert.Bert",
}


def load_reference(workload, folder):
    module, name = CLASSES[workload].split(".")
    return getattr(importlib.import_module(f".{module}", __name__), name)(folder).eval()
