"""Whole models in PyTorch, for step.py."""

import functools

import torch

torch.manual_seed(0)
inference = torch.no_grad()


def resnet50():
    from torchvision import models

    layout = {"device": "cuda", "dtype": torch.float16, "memory_format": torch.channels_last}
    images = torch.empty(32, 3, 224, 224, **layout)
    model = models.resnet50().eval().to(**layout)
    return images.normal_, inference(lambda: model(images))


def small_llama():
    import transformers

    sizes = {"hidden_size": 2048, "intermediate_size": 8192, "num_attention_heads": 16, "num_key_value_heads": 4}
    with torch.device("cuda"):
        return transformers.LlamaForCausalLM(transformers.LlamaConfig(num_hidden_layers=4, **sizes)).bfloat16().eval()


def llama_forward(sequences, tokens_each):
    model = small_llama()
    tokens = torch.empty(sequences, tokens_each, dtype=torch.long, device="cuda")
    return lambda: tokens.random_(model.config.vocab_size), inference(lambda: model(tokens, use_cache=False))


def llama_prefill():
    return llama_forward(2, 2048)


def llama_one_token():
    return llama_forward(8, 1)


class FixedCache:
    """Keys and values in buffers that never move, written at a position that lives on the GPU, as a graph needs."""

    def __init__(self, position, length):
        self.position, self.length, self.layers = position, length, {}

    def update(self, keys, values, layer, *_):
        if layer not in self.layers:
            self.layers[layer] = [new.new_zeros(*new.shape[:2], self.length, new.shape[3]) for new in (keys, values)]
        return [
            kept.index_copy_(2, self.position, new)
            for kept, new in zip(self.layers[layer], (keys, values), strict=True)
        ]


@inference
def llama_decode():
    """Eight tokens of greedy decoding, each one launch of a graph that was captured long before the window."""
    length = 64
    model = small_llama()
    tokens = torch.zeros(8, 1, dtype=torch.long, device="cuda")
    position = torch.zeros(1, dtype=torch.long, device="cuda")
    slots = torch.arange(length, device="cuda")
    cache = FixedCache(position, length)

    def next_token():
        hidden = model.model.embed_tokens(tokens)
        rotation = model.model.rotary_emb(hidden, position.view(1, 1))
        mask = (slots <= position).view(1, 1, 1, length)
        for layer in model.model.layers:
            hidden = layer(hidden, attention_mask=mask, position_embeddings=rotation, past_key_values=cache)
        tokens.copy_(model.lm_head(model.model.norm(hidden)).argmax(-1))
        position.add_(1)

    next_token()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        next_token()

    def draw_inputs():
        tokens.random_(model.config.vocab_size)
        position.zero_()

    def step():
        for _ in range(8):
            with torch.cuda.nvtx.range("token"):
                graph.replay()
            tokens.tolist()

    step.keeps_alive = next_token  # the graph points into the model and the cache
    return draw_inputs, step


def large_weights():
    """Forty layers of half a GiB each."""
    width = 16384
    layers = [
        torch.empty(width, width, device="cuda", dtype=torch.bfloat16).normal_(std=width**-0.5) for _ in range(40)
    ]
    batch = torch.empty(64, width, device="cuda", dtype=torch.bfloat16)
    return batch.normal_, lambda: functools.reduce(torch.matmul, layers, batch)


def bert_train():
    import transformers

    with torch.device("cuda"):
        model = transformers.BertForMaskedLM(transformers.BertConfig(num_hidden_layers=3)).eval()
        tokens = torch.empty(16, 256, dtype=torch.long)

    def step():
        model.zero_grad()
        with torch.autocast("cuda", torch.bfloat16):
            loss = model(tokens, labels=tokens).loss
        loss.backward()

    return lambda: tokens.random_(30000), step
