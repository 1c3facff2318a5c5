from torch import nn
from torchvision.models import resnet

from .base import Reference


def torchvision_resnet(config, **options):
    """torchvision's ResNet. Its widths are fixed, so other sizes rebuild its stages."""
    model = resnet.ResNet(resnet.Bottleneck, config["depths"], **options)
    stem, widths = config["embedding_size"], config["hidden_sizes"]
    if stem != 64:
        model.inplanes, model.base_width = stem, 128 // model.groups if model.groups > 1 else 64
        model.conv1, model.bn1 = nn.Conv2d(3, stem, 7, 2, 3, bias=False), model._norm_layer(stem)
        for i, (width, depth) in enumerate(zip(widths, config["depths"], strict=True)):
            stage = model._make_layer(resnet.Bottleneck, width // 4, depth, stride=2 if i else 1)
            setattr(model, f"layer{i + 1}", stage)
    return model


class ResNet(Reference):
    inputs = ("pixel_values",)

    def __init__(self, folder):
        super().__init__(folder)
        model = torchvision_resnet(self.config)
        model.fc = nn.Linear(self.config["hidden_sizes"][-1], self.config["num_classes"])
        self.model = self.load(model)

    def forward(self, pixel_values):
        return self.model(pixel_values)
