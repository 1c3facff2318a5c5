"""Detectron2's own evaluation loop, on random images and without trained weights:

srun -c 8 --dlbench-placement=compact dlbench wrap -- python detectron2_evaluate.py

dlbench reads the loop's "Total inference time" line, as it does that of train_net.py --eval-only.
"""

import torch
from detectron2 import model_zoo
from detectron2.evaluation import inference_on_dataset
from detectron2.modeling import build_model
from detectron2.utils.logger import setup_logger

setup_logger()
config = model_zoo.get_config("COCO-Detection/retinanet_R_50_FPN_3x.yaml")
config.MODEL.DEVICE = "cpu"
batches = [[{"image": torch.rand(3, 256, 320)}] for _ in range(10)]
inference_on_dataset(build_model(config), batches, None)
