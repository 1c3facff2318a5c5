import torch
from torchrec import EmbeddingBagCollection, EmbeddingBagConfig, KeyedJaggedTensor
from torchrec.models.dlrm import DLRM_DCN

from .base import Reference

BAGS = [3, 2, 1, 2, 6, 1, 1, 1, 1, 7, 3, 8, 1, 6, 9, 5, 1, 1, 1, 12, 100, 27, 10, 3, 1, 1]
TABLE = "sparse_arch.embedding_bag_collection.embedding_bags.t_cat_{}.weight"


class Dlrm(Reference):
    inputs = ("dense", "sparse")
    output = "probabilities"
    bags = BAGS

    def __init__(self, folder):
        super().__init__(folder)
        weights, bottom = self.weights(), self.config["bottom_sizes"]
        self.rows = [len(weights[TABLE.format(i)]) for i in range(len(BAGS))]
        self.features = [f"cat_{i}" for i in range(len(BAGS))]
        tables = [
            EmbeddingBagConfig(rows, bottom[-1], f"t_{name}", feature_names=[name])
            for rows, name in zip(self.rows, self.features, strict=True)
        ]
        bags = EmbeddingBagCollection(tables, device=torch.device("meta"))
        top = [*self.config["top_sizes"], 1]
        self.model = self.load(
            DLRM_DCN(bags, 13, bottom, top, 3, self.config["cross_rank"]), weights
        )

    def forward(self, dense, sparse):
        pairs = sparse.flatten(0, 1)
        bags = zip(pairs.split(BAGS, dim=1), self.rows, strict=True)
        indexes = torch.cat([(bag % rows).flatten() for bag, rows in bags])
        lengths = torch.tensor(BAGS).repeat_interleave(len(pairs))
        features = KeyedJaggedTensor.from_lengths_sync(self.features, indexes, lengths)
        return self.model(dense.flatten(0, 1), features).sigmoid().view(*dense.shape[:2], 1)
