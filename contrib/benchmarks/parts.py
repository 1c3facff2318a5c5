"""The pieces of a network that a peer compiles, and how one query runs through them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor

Run = Callable[[list[Any]], list[Any]]  # a compiled part, from NumPy arrays to NumPy arrays


class Wrapped(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, owner: object, function: Callable[..., object]) -> None:
        super().__init__()
        self.owner, self.function = owner, function

    def forward(self, *arguments: Tensor) -> object:
        return self.function(*arguments)


@dataclass
class Part:
    module: Any
    arguments: tuple[Tensor, ...]
    free_axes: dict[int, list[int]] = field(default_factory=dict)  # by argument


@dataclass
class Core:
    parts: list[Part]
    output: str | None  # dlbench's name for what `query` gives
    calls: int = 1  # of `query`, for one of dlbench's
    channels_first: bool = False  # of that output
    half_weights: bool = False  # dlbench keeps them in 16 bits
    drive: Callable[[list[Run]], Any] | None = None
    whole: Callable[[], Run] | None = None  # makes the reference itself, with nothing left out

    def query(self, runs: list[Run]) -> Any:
        if self.drive:
            return self.drive(runs)
        return runs[0]([argument.numpy() for argument in self.parts[0].arguments])[0]
