"""Library kernels at many sizes. The model learns from them, but they are no programs, so no error counts them."""

import random

import torch
from torch.nn import functional

draw = random.Random(0)


def between(least, most, multiple=1):
    """Evenly on a logarithmic scale."""
    return multiple * max(1, round(least * (most / least) ** draw.random() / multiple))


def running(operators, sizes_each, make_inputs):
    calls = [(operator, make_inputs()) for operator in operators for _ in range(sizes_each)]

    @torch.no_grad()
    def step():
        for operator, inputs in calls:
            operator(*inputs)

    return step


def on_matrices(operators, sizes_each):
    pools = [torch.randn(2, 1 << 25, dtype=dtype) for dtype in (torch.float, torch.bfloat16)]

    def two_matrices():
        width = 2 ** draw.randint(5, 12)
        size = between(1 << 17, 1 << 25, 8 * width)
        start = draw.randrange(0, (1 << 25) - size + 1, 1 << 12)
        return [row[start : start + size].view(-1, width) for row in draw.choice(pools)]

    return running(operators, sizes_each, two_matrices)


def elementwise_probes():
    operators = [
        lambda left, right: (left + right).relu_(),
        lambda left, right: functional.gelu(left) * right[0],
        lambda left, right: functional.silu(left).addcmul_(left, right),
        lambda left, right: torch.where(left > right, left, right),
        lambda left, right: torch.cat([left, right], 1),
        lambda left, right: torch.atan2(left, right).half(),
        lambda left, _: left.T.contiguous(),
        lambda left, _: torch.zeros_like(left).normal_(),
        lambda left, _: functional.dropout(left.roll(1, 0)),
        lambda left, _: left[:, ::2].double().exp(),
    ]
    return on_matrices(operators, 7)


def reduction_probes():
    def scattered(left):
        return torch.randint(len(left), (len(left),), device=left.device)

    operators = [
        lambda left, _: left.sum(),
        lambda left, _: left.mean(0),
        lambda left, _: left.argmax(1),
        lambda left, _: left.var(1),
        lambda left, _: left.softmax(1),
        lambda left, _: left.log_softmax(1),
        lambda left, _: left.cumsum(1),
        lambda left, right: functional.layer_norm(left, right.shape[1:], right[0], right[1]),
        lambda left, _: functional.group_norm(left.view(8, -1, left.shape[1]), 1),
        lambda left, _: functional.max_pool2d(left.view(8, 1, -1, 32), 2),
        lambda left, _: left[scattered(left)],
        lambda left, right: left.index_add(0, scattered(left), right),
        lambda left, _: left[:1024, :1024].sort(1),
    ]
    return on_matrices(operators, 6)


def product_probes():
    pools = [torch.randn(3, 1 << 25, dtype=dtype) / 8 for dtype in (torch.half, torch.bfloat16, torch.float)]

    def shaped(pool, *shapes):
        return [row[: torch.Size(shape).numel()].view(shape) for row, shape in zip(pool, shapes, strict=False)]

    def layer():
        pool = draw.choice(pools)
        most = 2048 if pool.dtype == torch.float else 4096
        inner = between(128, most, 64)
        return shaped(pool, (between(8, 2 * most, 8), inner), (between(128, most, 64), inner))

    def batches():
        count, rows, inner = between(8, 256), between(32, 256, 16), between(32, 256, 16)
        return shaped(draw.choice(pools), (count, rows, inner), (count, inner, rows))

    def heads():
        shape = between(1, 8), 16, between(128, 1024, 64), draw.choice([64, 128])
        return shaped(draw.choice(pools[:2]), shape, shape, shape)

    steps = [
        running([functional.linear], 80, layer),
        running([torch.bmm], 16, batches),
        running([functional.scaled_dot_product_attention], 10, heads),
    ]
    return lambda: [step() for step in steps]
