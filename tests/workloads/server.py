"""A language model's server: prompts run eagerly, and tokens come from a CUDA graph and a cache of keys and values.

Each line of input is a number of seconds to serve for, or "inf" to serve until the next line. It answers with one line
of JSON: when each step ended, and how long it took. It prints an empty line once it has started, and leaves the GPU
alone until its first input, so that many can start together.
"""

import argparse
import json
import select
import sys
import time

import torch
from torch.nn import functional

LAYERS, WIDTH, HEADS, HEAD, WORDS = 16, 2048, 16, 128, 32768
SLOTS, PROMPT, CONTEXT, TOKENS_PER_PROMPT = 16, 256, 512, 8
MIB = 1 << 20


def noise(*shape):
    return torch.randn(*shape, device="cuda", dtype=torch.bfloat16).mul_(0.02)


class Model:
    def __init__(self):
        self.words = noise(WORDS, WIDTH)
        sizes = [(3 * WIDTH, WIDTH), (WIDTH, WIDTH), (8 * WIDTH, WIDTH), (WIDTH, 4 * WIDTH)]
        self.layers = [[noise(*size) for size in sizes] for _ in range(LAYERS)]
        self.cache = noise(LAYERS, 2, SLOTS, HEADS, CONTEXT, HEAD)
        self.tokens = torch.zeros(SLOTS, dtype=torch.long, device="cuda")
        self.position = torch.full((1,), PROMPT, device="cuda")

    def next_tokens(self, tokens, attend):
        state = self.words[tokens]
        for cache, (into, out, up, down) in zip(self.cache, self.layers, strict=True):
            projected = functional.linear(functional.rms_norm(state, (WIDTH,)), into)
            query, *fresh = projected.unflatten(-1, (3, HEADS, HEAD)).permute(2, 0, 3, 1, 4)
            state = state + functional.linear(attend(query, fresh, cache).transpose(1, 2).flatten(2), out)
            gate, value = functional.linear(functional.rms_norm(state, (WIDTH,)), up).chunk(2, -1)
            state = state + functional.linear(functional.silu(gate) * value, down)
        return functional.linear(state[:, -1], self.words).argmax(-1)

    def take_prompt(self, slot):
        def attend(query, fresh, cache):
            for kept, new in zip(cache, fresh, strict=True):
                kept[slot, :, :PROMPT] = new[0]
            return functional.scaled_dot_product_attention(query, *fresh, is_causal=True)

        self.tokens[slot : slot + 1] = self.next_tokens(torch.randint(WORDS, (1, PROMPT)).cuda(), attend)

    def decode(self):
        def attend(query, fresh, cache):
            for kept, new in zip(cache, fresh, strict=True):
                kept.index_copy_(2, self.position, new)
            return functional.scaled_dot_product_attention(query, *cache)

        self.tokens.copy_(self.next_tokens(self.tokens[:, None], attend))
        self.position.add_(1).remainder_(CONTEXT - PROMPT).add_(PROMPT)


def idle_gibibyte():
    """No MiB is zeros or like another, so all must be copied. Most of each compresses, so that a disk can hold them."""
    memory = torch.ones(1024, MIB, dtype=torch.uint8, device="cuda")
    memory[:, : MIB // 16].random_()
    return memory


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gibibytes", type=int, default=0, help="pad the GPU's memory to this size")
    arguments = parser.parse_args()
    print(flush=True)
    select.select([sys.stdin], [], [])
    torch.set_grad_enabled(False)
    torch.backends.cuda.enable_cudnn_sdp(False)
    model = Model()
    # Not in a side stream: that would slow every later kernel, and so hide it if a recorder's own stream did.
    model.decode()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        model.decode()

    def step(slot):
        model.take_prompt(slot % SLOTS)
        for _ in range(TOKENS_PER_PROMPT):
            graph.replay()
            model.tokens.cpu()

    step(0)
    padding = []
    while torch.cuda.memory_reserved() < arguments.gibibytes << 30:
        padding.append(idle_gibibyte())

    for line in sys.stdin:
        steps = []
        began = ended = time.monotonic()
        while ended - began < float(line) and not select.select([sys.stdin], [], [], 0)[0]:
            step(len(steps))
            before, ended = ended, time.monotonic()
            steps.append((ended, ended - before))
        print(json.dumps(steps), flush=True)


if __name__ == "__main__":
    main()
