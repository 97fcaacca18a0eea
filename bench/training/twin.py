"""The layers of examples/digits/network.c in PyTorch, with their parameters in the same order."""

from typing import BinaryIO

import torch
from torch import nn


def convolution(channels: int, filters: int, size: int, stride: int) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(channels, filters, size, stride, size // 2, bias=False), nn.BatchNorm2d(filters))


def classifier(channels: int, classes: int) -> nn.Sequential:
    return nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(channels, classes))


class Block(nn.Module):  # type: ignore[misc]  # the linter has no PyTorch
    def __init__(self, channels: int, filters: int, stride: int) -> None:
        super().__init__()
        self.shortcut = nn.Identity() if stride == 1 else convolution(channels, filters, 1, stride)
        self.first = convolution(channels, filters, 3, stride)
        self.second = convolution(filters, filters, 3, 1)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        y: torch.Tensor = self.second(self.first(x).relu_())
        return y.add_(self.shortcut(x)).relu_()


def read_tensor(file: BinaryIO, shape: tuple[int, ...], dtype: torch.dtype) -> torch.Tensor:
    """As save_tensor wrote it."""
    stored = torch.empty((shape[0], *shape[2:], shape[1]) if len(shape) == 4 else shape, dtype=dtype)
    stored.view(-1)[:] = torch.frombuffer(bytearray(file.read(stored.numel() * stored.element_size())), dtype=dtype)
    return stored.permute(0, 3, 1, 2) if len(shape) == 4 else stored


def read_parameters(file: BinaryIO, model: nn.Module) -> None:
    for parameter in model.parameters():
        parameter.data.copy_(read_tensor(file, parameter.shape, torch.float32))
