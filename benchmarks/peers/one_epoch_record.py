"""The settings of the one-epoch MNIST speed record (github.com/tuomaso/train_mnist_fast), in plain PyTorch.

    python one_epoch_record.py FOLDER SEED

Its clock, like ours, runs from building the network to the last update.
"""

import json
import sys
import time

import numpy as np
import torch
from torch import nn

from idx_files import load

BATCH = 256


def standardised(images: np.ndarray) -> torch.Tensor:
    return torch.from_numpy(images).unsqueeze(1).sub_(0.1307).div_(0.3081)


def main() -> None:
    (images, labels), (test_images, test_labels) = (load(sys.argv[1], part) for part in ("train", "t10k"))
    images, labels = standardised(images), torch.from_numpy(labels)
    torch.manual_seed(int(sys.argv[2]))
    torch.optim.Adam([torch.zeros(1)])  # the first optimiser imports PyTorch's compiler; keep that off its clock

    started = time.perf_counter()
    layers = []
    for inputs, outputs, kernel in ((1, 24, 5), (24, 32, 3)):
        layers += [nn.Conv2d(inputs, outputs, kernel), nn.MaxPool2d(2), nn.ReLU()]
    network = nn.Sequential(*layers, nn.Flatten(), nn.Linear(32 * 5 * 5, 256), nn.ReLU(), nn.Linear(256, 10))
    optimiser = torch.optim.Adam(network.parameters(), betas=(0.7, 0.9))
    steps = -(-len(images) // BATCH)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, max_lr=0.01, total_steps=steps, cycle_momentum=False)
    for rows in torch.randperm(len(images)).split(BATCH):
        loss = nn.functional.cross_entropy(network(images[rows]), labels[rows])
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    seconds = time.perf_counter() - started

    with torch.no_grad():
        guesses = torch.cat([network(batch).argmax(1) for batch in standardised(test_images).split(BATCH)])
    print(json.dumps({"train_seconds": seconds, "test_accuracy": float(np.mean(guesses.numpy() == test_labels))}))


if __name__ == "__main__":
    main()
