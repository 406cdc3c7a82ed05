"""Writes pytorch.safetensors: a network, a batch, and what PyTorch's optimisers make of them in five steps."""

import copy
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import nn

torch.manual_seed(0)
start = nn.Sequential(
    nn.Linear(3, 7),
    nn.LeakyReLU(0.2),
    nn.Linear(7, 66),
    nn.BatchNorm1d(66),
    nn.ReLU(),
    nn.Linear(66, 2),
    nn.Tanh(),
)
x = torch.randn(6, 3)
nets = nn.ModuleDict(
    {"start": start, "sgd": copy.deepcopy(start), "adam": copy.deepcopy(start)}
)
optimizers = {
    "sgd": torch.optim.SGD(nets["sgd"].parameters(), 0.05, 0.5),
    # A large epsilon keeps Adam from magnifying the rounding noise in gradients that are truly zero.
    "adam": torch.optim.Adam(nets["adam"].parameters(), 0.01, (0.5, 0.99), 1e-3),
}
for name, optimizer in optimizers.items():
    for _ in range(5):
        optimizer.zero_grad()
        (nets[name](x).square().sum() / 2).backward()
        nn.utils.clip_grad_norm_(nets[name].parameters(), 1.5)
        optimizer.step()
y = nets["adam"].eval()(x).detach()
save_file(
    nets.state_dict() | {"x": x.flatten(), "y": y.flatten()},
    Path(__file__).with_suffix(".safetensors"),
)
