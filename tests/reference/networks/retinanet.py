from torchvision.models import detection
from torchvision.models.detection.backbone_utils import BackboneWithFPN
from torchvision.models.detection.transform import resize_boxes
from torchvision.ops import FrozenBatchNorm2d
from torchvision.ops.feature_pyramid_network import LastLevelP6P7

from .base import Reference, detection_rows, level_outputs, record_outputs
from .resnet import torchvision_resnet


class RetinaNet(Reference):
    """torchvision's class, which MLPerf's derives from. It also takes MLPerf's older names."""

    inputs = ("pixel_values",)

    def __init__(self, folder):
        super().__init__(folder)
        config = self.config
        groups, width, side = config["groups"], config["pyramid_size"], config["image_size"]
        body = torchvision_resnet(
            config, groups=groups, width_per_group=4, norm_layer=FrozenBatchNorm2d
        )
        layers = {"layer2": "0", "layer3": "1", "layer4": "2"}
        backbone = BackboneWithFPN(
            body, layers, config["hidden_sizes"][1:], width, LastLevelP6P7(width, width)
        )
        model = detection.RetinaNet(
            backbone,
            config["num_classes"],
            min_size=side,
            max_size=side,
            image_mean=[0.0] * 3,
            image_std=[1.0] * 3,
            topk_candidates=config["candidates"],
            detections_per_img=config["detections"],
        )
        self.model = self.load(model)

    def forward(self, pixel_values):
        return self.model(list(pixel_values))[0]

    def stages(self, inputs, ours):
        logits = record_outputs(self.model.head.classification_head.cls_logits)
        deltas = record_outputs(self.model.head.regression_head.bbox_reg)
        result = self(*self.arguments(inputs))
        boxes = resize_boxes(
            result["boxes"], [self.config["image_size"]] * 2, self.config["original_size"]
        )
        rows = detection_rows(boxes, result["scores"], result["labels"], self.config["detections"])
        return [level_outputs(logits, deltas), {"detections": rows}]
