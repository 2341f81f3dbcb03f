"""Kernels in Triton."""

import torch
import triton
import triton.language as tl


@triton.jit
def attend(out, queries, keys, values, length: tl.constexpr, width: tl.constexpr, tile: tl.constexpr):
    head = tl.program_id(1) * length * width
    within = tl.arange(0, tile)[:, None] * width + tl.arange(0, width)[None, :]
    own = head + tl.program_id(0) * tile * width + within
    query = tl.load(queries + own)
    total = tl.zeros((tile,), tl.float32)
    mixed = tl.zeros((tile, width), tl.float32)
    for other in range(tl.program_id(0) + 1):
        theirs = head + other * tile * width + within
        weights = tl.exp(tl.dot(query, tl.trans(tl.load(keys + theirs))) / width)
        total += tl.sum(weights, 1)
        mixed += tl.dot(weights.to(tl.float16), tl.load(values + theirs))
    tl.store(out + own, (mixed / total[:, None]).to(tl.float16))


@triton.jit
def add_and_normalize(out, rows, residual, width: tl.constexpr):
    at = tl.program_id(0) * width + tl.arange(0, width)
    row = tl.load(rows + at).to(tl.float32) + tl.load(residual + at).to(tl.float32)
    tl.store(out + at, (row / tl.sqrt(tl.sum(row * row, 0) / width + 1e-6)).to(tl.float16))


def causal_attention():
    heads, length, width = 32, 2048, 64
    hidden, keys, values, mixed = (torch.randn(heads, length, width).half() for _ in range(4))

    def step():
        for _ in range(12):
            attend[(length // 64, heads)](mixed, hidden, keys, values, length, width, 64)
            add_and_normalize[(length,)](hidden, mixed, hidden, heads * width)

    return step


@triton.jit
def multiply_quantized(out, rows, weights, width: tl.constexpr, batch: tl.constexpr, tile: tl.constexpr):
    row, column, inner = tl.arange(0, batch), tl.program_id(0) * tile + tl.arange(0, tile), tl.arange(0, 128)
    total = tl.zeros((batch, tile), tl.float32)
    for first in range(0, width, 128):
        left = tl.load(rows + row[:, None] * width + first + inner[None, :])
        right = tl.load(weights + column[None, :] * width + first + inner[:, None])
        total += tl.dot(left, right.to(tl.float16))
    tl.store(out + row[:, None] * width + column[None, :], (total / 4096).to(tl.float16))


def quantized_layers():
    batch, width = 16, 8192
    layers = [torch.randint(-64, 64, (width, width), dtype=torch.int8) for _ in range(4)]
    hidden, product = torch.randn(batch, width).half(), torch.empty(batch, width).half()

    def step():
        for weights in 4 * layers:
            multiply_quantized[(width // 32,)](product, hidden, weights, width, batch, 32)
            add_and_normalize[(batch,)](hidden, product, hidden, width)

    return step
