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
        return [{self.output: self(*self.arguments(inputs)).numpy()}]
