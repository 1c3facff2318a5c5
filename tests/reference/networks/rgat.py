"""An independent R-GAT with the names of MLPerf's, which no package ships.

It takes the nodes that dlbench sampled, and checks that they are true neighbours.
"""

from collections import Counter

from torch.nn import functional

from .base import Reference

LISTS = {
    "paper": "papers",
    "author": "authors",
    "fos": "fields",
    "institute": "institutes",
    "journal": "journals",
    "conference": "conferences",
}
FORWARD = [
    ("paper", "written_by", "author"),
    ("author", "affiliated_to", "institute"),
    ("paper", "topic", "fos"),
    ("paper", "published", "journal"),
    ("paper", "venue", "conference"),
]
RELATIONS = [
    ("paper", "cites", "paper"),
    *FORWARD,
    *((b, f"rev_{name}", a) for a, name, b in FORWARD),
]


class Rgat(Reference):
    inputs = tuple(LISTS.values())

    def __init__(self, folder):
        super().__init__(folder)
        self.tensors = self.weights()
        self.hops, listed = [], Counter(paper=1)
        for most in self.config["fan_out"]:
            targets, hop = listed.copy(), []
            for source, name, target in RELATIONS:
                fan_out = min(most, self.tensors[f"graph.{name}"].shape[1])
                first = listed[source]
                listed[source] += targets[target] * fan_out
                if targets[target]:
                    hop.append(
                        (source, name, target, targets[target], slice(first, listed[source]))
                    )
            self.hops.append(hop)

    def attend(self, prefix, targets, sources):
        weight, left, right, bias = (
            self.tensors[f"{prefix}.{leaf}"] for leaf in ("fc.weight", "attn_l", "attn_r", "bias")
        )
        heads = left.shape[1:]
        targets = functional.linear(targets, weight).view(len(targets), -1, 1, *heads)
        sources = functional.linear(sources, weight).view(*targets.shape[:2], -1, *heads)
        scores = functional.leaky_relu((sources * left).sum(-1) + (targets * right).sum(-1), 0.2)
        return (scores.softmax(2)[..., None] * sources).sum(2).flatten(2) + bias

    def forward(self, *lists):
        states = {
            kind: self.tensors[f"graph.{kind}"][nodes]
            for kind, nodes in zip(LISTS, lists, strict=True)
        }
        for layer, hop in enumerate(reversed(self.hops)):
            sums = {}
            for source, name, target, count, sampled in hop:
                prefix = f"model.layers.{layer}.mods.{name}"
                result = self.attend(prefix, states[target][:, :count], states[source][:, sampled])
                sums[target] = sums.get(target, 0) + result
            states = {kind: functional.leaky_relu(x) for kind, x in sums.items()}
        return functional.linear(
            sums["paper"], self.tensors["model.linear.weight"], self.tensors["model.linear.bias"]
        )

    def check_sampling(self, nodes):
        for hop in self.hops:
            for source, name, target, count, sampled in hop:
                known = self.tensors[f"graph.{name}"][nodes[target][:, :count]].long()
                drawn = nodes[source][:, sampled].view(*known.shape[:2], -1)
                # No neighbour is drawn more often than the graph lists it.
                times = (drawn[..., None] == drawn[..., None, :]).sum(-1)
                assert (times <= (drawn[..., None] == known[..., None, :]).sum(-1)).all(), name

    def stages(self, inputs, ours):
        assert (ours["papers"][:, :1] == inputs["paper"]).all()
        self.check_sampling(dict(zip(LISTS, self.arguments(ours), strict=True)))
        return super().stages(ours, ours)
