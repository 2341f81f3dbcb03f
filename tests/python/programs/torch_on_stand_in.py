"""Makes a PyTorch for CPUs launch test kernels where one for GPUs would launch its own: from within its operators."""

import cuda
import torch

# Sources then leave out these lines, as they do the rest of PyTorch.
__name__ = "torch.stand_in"

compiled_graphs = []
_operators = torch.library.Library("aten", "IMPL")


def _multiply(left, right):
    cuda.mix()
    return (left[:, :, None] * right[None]).sum(1)


def fuse(graph, _inputs):
    """A backend for torch.compile that makes one kernel of each graph."""
    compiled_graphs.append(graph)

    def fused(*inputs):
        cuda.linger(50)
        return graph(*inputs)

    return fused


_operators.impl("mm", _multiply, "CPU")
