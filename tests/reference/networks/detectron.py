import torch
from detectron2 import model_zoo
from detectron2.data.transforms import ResizeShortestEdge
from detectron2.modeling import build_model
from detectron2.structures import ImageList

from .base import Reference, channels_last, detection_rows, level_outputs, record_outputs

SIZES = {
    "embedding_size": ["RESNETS.STEM_OUT_CHANNELS", "RESNETS.WIDTH_PER_GROUP"],
    "pyramid_size": ["FPN.OUT_CHANNELS"],
    "num_classes": ["ROI_HEADS.NUM_CLASSES", "RETINANET.NUM_CLASSES"],
    "candidates": ["RPN.PRE_NMS_TOPK_TEST", "RETINANET.TOPK_CANDIDATES_TEST"],
    "proposals": ["RPN.POST_NMS_TOPK_TEST"],
    "box_head_size": ["ROI_BOX_HEAD.FC_DIM"],
    "mask_head_size": ["ROI_MASK_HEAD.CONV_DIM"],
    "num_keypoints": ["ROI_KEYPOINT_HEAD.NUM_KEYPOINTS"],
    "semantic_head_size": ["SEM_SEG_HEAD.CONVS_DIM"],
    "num_stuff_classes": ["SEM_SEG_HEAD.NUM_CLASSES"],
    "least_stuff_area": ["PANOPTIC_FPN.COMBINE.STUFF_AREA_LIMIT"],
}


class Detectron(Reference):
    """The model zoo's configuration, with dlbench's sizes. The input is already normalised."""

    inputs = ("pixel_values",)
    zoo = None

    def __init__(self, folder):
        super().__init__(folder)
        config, cfg = self.config, model_zoo.get_config(self.zoo)
        cfg.MODEL.DEVICE = "cpu"
        cfg.MODEL.RESNETS.RES2_OUT_CHANNELS = config["hidden_sizes"][0]
        cfg.MODEL.ROI_KEYPOINT_HEAD.CONV_DIMS = (config.get("keypoint_head_size", 1),) * 8
        cfg.TEST.DETECTIONS_PER_IMAGE = config["detections"]
        for key in SIZES.keys() & config.keys():
            for setting in SIZES[key]:
                cfg.merge_from_list([f"MODEL.{setting}", config[key]])
        model = build_model(cfg)
        for stage, depth in zip(model.backbone.bottom_up.stages, config["depths"], strict=True):
            del stage[depth:]
        self.model = self.load(model)
        self.original = config["original_size"]
        self.size = ResizeShortestEdge.get_output_shape(
            *self.original, config["min_size"], config["max_size"]
        )

    def forward(self, pixel_values):
        self.model.preprocess_image = lambda _: ImageList(pixel_values, [self.size])
        return self.model([{"height": self.original[0], "width": self.original[1]}])[0]

    def rows(self, instances):
        boxes, count = instances.pred_boxes.tensor, self.config["detections"]
        return detection_rows(boxes, instances.scores, instances.pred_classes, count)


class RetinaNet(Detectron):
    zoo = "COCO-Detection/retinanet_R_50_FPN_3x.yaml"

    def stages(self, inputs, ours):
        head = record_outputs(self.model.head)
        result = self(*self.arguments(inputs))
        return [level_outputs(*head[0]), {"detections": self.rows(result["instances"])}]


class FasterRcnn(Detectron):
    zoo = "COCO-Detection/faster_rcnn_R_50_FPN_3x.yaml"

    def stages(self, inputs, ours):
        rpn, heads = self.model.proposal_generator, self.model.roi_heads
        dense, proposed, predicted = map(record_outputs, (rpn.rpn_head, rpn, heads.box_predictor))
        boxes = []  # copied at once, as post-processing scales them in place
        heads.register_forward_hook(
            lambda _module, _inputs, out: boxes.append(self.rows(out[0][0]))
        )
        self.result = self(*self.arguments(inputs))
        proposals = proposed[0][0][0]
        scores = proposals.objectness_logits
        kinds, count = torch.zeros_like(scores), self.config["proposals"]
        return [
            level_outputs(*dense[0]),
            {"proposals": detection_rows(proposals.proposal_boxes.tensor, scores, kinds, count)},
            {"class_logits": predicted[0][0][None], "box_deltas": predicted[0][1][None]},
            {"boxes": boxes[0], "detections": self.rows(self.result["instances"])},
        ]


class MaskRcnn(FasterRcnn):
    zoo = "COCO-InstanceSegmentation/mask_rcnn_R_50_FPN_3x.yaml"

    def stages(self, inputs, ours):
        logits = record_outputs(self.model.roi_heads.mask_head.predictor)
        return [
            *super().stages(inputs, ours),
            {"mask_logits": channels_last(logits[0])[None]},
            {"masks": self.result["instances"].pred_masks[None].byte()},
        ]


class KeypointRcnn(FasterRcnn):
    zoo = "COCO-Keypoints/keypoint_rcnn_R_50_FPN_3x.yaml"

    def stages(self, inputs, ours):
        stages = super().stages(inputs, ours)
        instances = self.result["instances"]
        return [
            *stages,
            {"heat_maps": channels_last(instances.pred_keypoint_heatmaps)[None]},
            {"keypoints": instances.pred_keypoints[None]},
        ]


class PanopticFpn(MaskRcnn):
    zoo = "COCO-PanopticSegmentation/panoptic_fpn_R_50_3x.yaml"

    def stages(self, inputs, ours):
        logits = record_outputs(self.model.sem_seg_head.predictor)
        stages = super().stages(inputs, ours)
        ids, segments = self.result["panoptic_seg"]
        table = torch.zeros(ours["segments"].shape, dtype=torch.int32)
        for segment in segments:
            row = (segment["isthing"], segment["category_id"], (ids == segment["id"]).sum())
            table[0, segment["id"] - 1] = torch.tensor([int(value) for value in row])
        assert {segment["isthing"] for segment in segments} == {True, False}, segments
        stages[-2]["pixel_logits"] = channels_last(logits[0])
        stages[-1]["pixel_labels"] = self.result["sem_seg"].argmax(0)[None].byte()
        return [*stages, {"segment_ids": ids[None], "segments": table}]
