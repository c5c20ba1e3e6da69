"""Run under torchrun: print how far the shared gradient is from that of the whole batch."""

import torch
from torch import nn
from torch.nn.parallel import DistributedDataParallel

from model.training.loop import process_group, rank
from model.training.triplet import TripletTask, distances_between, triplet_loss


class Embedder(nn.Linear):
    def forward(self, crops):
        return nn.functional.normalize(super().forward(crops), dim=-1)


if __name__ == "__main__":
    torch.manual_seed(0)
    embedder, crops = Embedder(5, 4, bias=False), torch.randn(7, 1, 5)
    works, positives = torch.tensor([0, 0, 1, 1, 1, 2, 2]), torch.tensor([1, 0, 4, 2, 3, 6, 5])
    loss = triplet_loss(distances_between(embedder(crops)), works, positives, 0.3)
    (whole,) = torch.autograd.grad(loss, embedder.weight)

    with process_group(torch.device("cpu")):
        share = torch.cat([crops, crops[:1]]).chunk(2)[rank()]
        task = DistributedDataParallel(TripletTask(embedder, 0.3))
        task(share, works, positives).backward()
        del task
        if rank() == 0:
            print(((embedder.weight.grad - whole).norm() / whole.norm()).item())
