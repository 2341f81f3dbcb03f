"""PyTorch beyond text and images."""

import torch
from torch import nn


def training(parameters, loss):
    optimizer = torch.optim.Adam(parameters)

    def step():
        optimizer.zero_grad()
        loss().backward()
        optimizer.step()

    return step


def recommender_training():
    tables = nn.ModuleList(nn.EmbeddingBag(50000, 64) for _ in range(6))
    top = nn.Sequential(nn.Linear(36, 512), nn.ReLU(), nn.Linear(512, 256), nn.ReLU(), nn.Linear(256, 1))
    items, clicks = torch.randint(50000, (6, 8192, 10)), torch.rand(8192, 1)

    def loss():
        features = torch.stack([table(some) for table, some in zip(tables, items, strict=True)], 1)
        return nn.functional.binary_cross_entropy_with_logits(top((features @ features.mT).flatten(1)), clicks)

    return training([*tables.parameters(), *top.parameters()], loss)


def graph_network_training():
    nodes = 50000
    sources, targets = torch.randint(nodes, (2, 400000))
    features, labels = torch.randn(nodes, 64), torch.randint(16, (nodes,))
    layers = nn.ModuleList([nn.Linear(64, 64), nn.Linear(64, 64), nn.Linear(64, 16)])

    def loss():
        hidden = features
        for layer in layers:
            hidden = layer(hidden.index_add(0, targets, hidden.index_select(0, sources)).relu() / 8)
        return nn.functional.cross_entropy(hidden, labels)

    return training(layers.parameters(), loss)


@torch.no_grad()
def lstm_in_graph():
    cell, inputs = nn.LSTMCell(1024, 1024).half(), torch.randn(24, 64, 1024).half()

    def unrolled():
        state = None
        for one in inputs:
            state = cell(one, state)

    unrolled()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        unrolled()

    def step():
        for _ in range(3):
            inputs.normal_()
            graph.replay()

    step.keeps_alive = unrolled  # the graph points into the cell
    return step


def mixture_of_experts():
    experts = [nn.Sequential(nn.Linear(1024, 2048), nn.SiLU(), nn.Linear(2048, 1024)).bfloat16() for _ in range(8)]
    router, tokens = nn.Linear(1024, 8).bfloat16(), torch.randn(8192, 1024).bfloat16()

    @torch.no_grad()
    def step():
        weights, choices = router(tokens).softmax(-1).topk(2)
        mixed = torch.zeros_like(tokens)
        for number, expert in enumerate(experts):
            rows, ranks = (choices == number).nonzero(as_tuple=True)
            mixed.index_add_(0, rows, expert(tokens[rows]) * weights[rows, ranks, None])

    return step


def spectrograms():
    sound, window, bands = torch.randn(32, 160000), torch.hann_window(512), torch.rand(80, 257)

    def step():
        spectrum = torch.stft(sound, 512, 128, window=window, return_complex=True)
        levels = (bands @ spectrum.abs().square()).clamp(min=1e-6).log()
        (levels - levels.mean(-1, keepdim=True)) / levels.std(-1, keepdim=True)
        torch.istft(spectrum * 0.5, 512, 128, window=window)

    return step


def vector_search():
    """Two batches of queries, each in a stream of its own."""
    library, queries = torch.randn(200000, 256).half(), torch.randn(2, 4, 64, 256).half()
    streams = [torch.cuda.Stream() for _ in queries]

    def step():
        for stream, batches in zip(streams, queries, strict=True):
            with torch.cuda.stream(stream):
                for batch in batches:
                    (batch @ library.T).topk(10)

    return step


def neural_ode():
    """Runge-Kutta steps of a small network: hundreds of tiny kernels."""
    slope = nn.Sequential(nn.Linear(32, 128), nn.Tanh(), nn.Linear(128, 32))
    start = torch.randn(2048, 32)

    @torch.no_grad()
    def step():
        state = start
        for _ in range(10):
            first = slope(state)
            second = slope(state + 0.05 * first)
            third = slope(state + 0.05 * second)
            state = state + (first + 2 * (second + third) + slope(state + 0.1 * third)) / 60

    return step
