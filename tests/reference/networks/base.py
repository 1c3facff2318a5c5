import json

import torch
from safetensors.torch import load_file


class Reference(torch.nn.Module):
    """`forward` takes the tensors that `inputs` names, and gives the one that `output` names."""

    inputs = ()
    output = "logits"

    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        self.config = json.loads((folder / "config.json").read_text())

    def weights(self):
        return load_file(self.folder / "model.safetensors")

    def load(self, module, weights=None, absent=("num_batches_tracked",)):
        """Every tensor must have its place, and every place its tensor."""
        result = module.load_state_dict(weights or self.weights(), strict=False, assign=True)
        missing = [key for key in result.missing_keys if not any(part in key for part in absent)]
        assert not missing and not result.unexpected_keys, (missing, result.unexpected_keys)
        return module

    def arguments(self, inputs):
        tensors = [torch.from_numpy(inputs[name]) for name in self.inputs]
        return tuple(t if t.is_floating_point() else t.long() for t in tensors)

    def stages(self, inputs, ours):
        """A list of dictionaries of tensors, under the names of dlbench's outputs."""
        return [{self.output: self(*self.arguments(inputs))}]

    def fed_before(self, stages, index):
        """The stages that dlbench is given when this one is compared."""
        return stages[:index]


def channels_last(tensor):
    return tensor.movedim(1, -1)


def detection_rows(boxes, scores, kinds, count):
    """dlbench's list of detections. Seeded weights must fill it."""
    assert len(boxes) == count, f"{len(boxes)} detections, not {count}"
    return torch.cat([boxes, scores[:, None], kinds[:, None].float()], dim=1)[None]


def record_outputs(module):
    """A list that collects whatever the module gives."""
    seen = []
    module.register_forward_hook(lambda _module, _inputs, output: seen.append(output))
    return seen


def level_outputs(logits, deltas):
    return {f"logits_{i}": channels_last(level) for i, level in enumerate(logits)} | {
        f"deltas_{i}": channels_last(level) for i, level in enumerate(deltas)
    }
