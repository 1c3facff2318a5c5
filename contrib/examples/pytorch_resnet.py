"""A PyTorch script that prints its own throughput:

srun -c 8 --dlbench-placement=compact dlbench wrap --metric 'images/s: ([0-9.]+)' -- \
    python pytorch_resnet.py

PyTorch takes its thread count from OMP_NUM_THREADS, which the placement sets.
"""

import time

import torch
import torchvision

SECONDS = 3

model = torchvision.models.resnet50().eval()
images = torch.rand(4, 3, 224, 224)
with torch.inference_mode():
    model(images)
    start, count = time.perf_counter(), 0
    while time.perf_counter() - start < SECONDS:
        count += len(model(images))
print(f"images/s: {count / (time.perf_counter() - start):.4f}")
