"""An independent 3D-UNet with the names of MLPerf's, which no package ships."""

import itertools

import torch
from torch import nn

from .base import Reference, channels_last


def unit(inputs, outputs, stride):
    convolution = nn.Conv3d(inputs, outputs, 3, stride, 1, bias=False)
    return nn.Sequential(convolution, nn.InstanceNorm3d(outputs, affine=True), nn.ReLU())


class Block(nn.Module):
    def __init__(self, inputs, outputs, stride):
        super().__init__()
        self.conv1, self.conv2 = unit(inputs, outputs, stride), unit(outputs, outputs, 1)

    def forward(self, x):
        return self.conv2(self.conv1(x))


class UpBlock(Block):
    def __init__(self, inputs, outputs):
        super().__init__(2 * outputs, outputs, 1)
        self.upsample_conv = nn.Sequential(nn.ConvTranspose3d(inputs, outputs, 2, 2))

    def forward(self, x, skip):
        return super().forward(torch.cat([self.upsample_conv(x), skip], dim=1))


class Unet(nn.Module):
    def __init__(self, widths):
        super().__init__()
        self.input_block = Block(1, widths[0], 1)
        self.downsample = nn.ModuleList(Block(a, b, 2) for a, b in itertools.pairwise(widths))
        self.bottleneck = Block(widths[-1], widths[-1], 2)
        rising = itertools.pairwise([widths[-1], *reversed(widths)])
        self.upsample = nn.ModuleList(UpBlock(a, b) for a, b in rising)
        self.output = nn.ModuleDict({"conv": nn.Sequential(nn.Conv3d(widths[0], 3, 1))})

    def forward(self, x):
        skips = [self.input_block(x)]
        for block in self.downsample:
            skips.append(block(skips[-1]))
        x = self.bottleneck(skips[-1])
        for block in self.upsample:
            x = block(x, skips.pop())
        return self.output["conv"](x)


class SlidingUnet(Reference):
    inputs = ("volume",)

    def __init__(self, folder):
        super().__init__(folder)
        self.model = self.load(Unet(self.config["widths"]))
        side = self.config["window"]
        bell = torch.signal.windows.gaussian(side, std=side / 8, dtype=torch.float64)
        weight = torch.einsum("i,j,k->ijk", bell, bell, bell) ** (1 / 3)
        self.weight = (weight / weight.max()).float()

    def forward(self, volume):
        side, size = self.config["window"], volume.shape[2:]
        sums, total = torch.zeros(len(volume), 3, *size), torch.zeros(size)
        for start in itertools.product(*(range(0, n - side + 1, side // 2) for n in size)):
            window = (..., *(slice(first, first + side) for first in start))
            sums[window] += self.model(volume[window]) * self.weight
            total[window] += self.weight
        scores = sums / total
        return scores, scores.argmax(1)

    def stages(self, inputs, ours):
        scores, labels = self(*self.arguments(inputs))
        return [{"scores": channels_last(scores)}, {"labels": labels.byte()}]
