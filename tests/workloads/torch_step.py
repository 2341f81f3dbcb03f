"""Runs one warm step of a PyTorch model between profiler start and stop, for `gpurr record --window profiler`.

The weights are seeded and random, so nothing is downloaded. The recorded step gets inputs that no warm-up step saw:
after identical steps, a replay that did nothing would leave identical memory too.
"""

import argparse

import torch

WARM_UP_STEPS = 5


def resnet50():
    from torchvision import models

    layout = {"device": "cuda", "dtype": torch.float16, "memory_format": torch.channels_last}
    images = torch.empty(32, 3, 224, 224, **layout)
    model = models.resnet50().eval().to(**layout)
    return images.normal_, lambda: model(images)


def llama(sequences, tokens_each):
    import transformers

    sizes = {"hidden_size": 2048, "intermediate_size": 8192, "num_attention_heads": 16, "num_key_value_heads": 4}
    config = transformers.LlamaConfig(num_hidden_layers=4, **sizes)
    with torch.device("cuda"):
        model = transformers.LlamaForCausalLM(config).to(torch.bfloat16).eval()
        tokens = torch.empty(sequences, tokens_each, dtype=torch.long)
    return lambda: tokens.random_(config.vocab_size), lambda: model(tokens, use_cache=False)


# Each gives a function that draws new inputs, and one that runs a step.
WORKLOADS = {
    "resnet50": resnet50,
    "llama_prefill": lambda: llama(2, 2048),
    "llama_one_token": lambda: llama(8, 1),
}


@torch.no_grad()
def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workload", choices=WORKLOADS)
    torch.manual_seed(0)
    draw_inputs, step = WORKLOADS[parser.parse_args().workload]()
    for _ in range(WARM_UP_STEPS):
        draw_inputs()
        step()
    draw_inputs()
    torch.cuda.profiler.start()
    step()
    torch.cuda.profiler.stop()


if __name__ == "__main__":
    main()
