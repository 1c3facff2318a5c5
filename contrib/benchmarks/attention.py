"""Attention in the form that ONNX Runtime and OpenVINO know how to fuse.

What transformers exports by itself has extra scaling and checks, which hide the pattern.
"""

from typing import Any

import torch
import transformers
from torch import Tensor


def choose_attention(config: Any, mask: Tensor | None = None) -> None:
    """The plain form while a model is being exported, and PyTorch's own kernel otherwise."""
    if not torch.onnx.is_in_onnx_export():
        config._attn_implementation = "sdpa"
        return
    bias = None if mask is None else (1.0 - mask[:, None, None].float()) * -10000.0

    def attend(
        _module: object, query: Tensor, key: Tensor, value: Tensor, *_: object, **options: Any
    ) -> tuple[Tensor, None]:
        scores = query @ key.transpose(2, 3)
        if options["scaling"] != 1:
            scores = scores / (1 / options["scaling"])
        if bias is not None:
            scores = scores + bias
        return (scores.softmax(-1) @ value).transpose(1, 2), None

    transformers.AttentionInterface.register("plain", attend)
    config._attn_implementation = "plain"
