"""Transformers for text and speech, from Hugging Face's classes with random weights."""

import torch
from transformers import (
    BertConfig,
    BertModel,
    GPT2Config,
    GPT2LMHeadModel,
    MistralConfig,
    MistralForCausalLM,
    T5Config,
    T5ForConditionalGeneration,
    WhisperConfig,
)
from transformers.models.whisper.modeling_whisper import WhisperEncoder


def gpt2_sampling():
    """The host reads each token before it asks for the next."""
    model = GPT2LMHeadModel(GPT2Config(n_layer=4, n_embd=1024, n_head=16)).half().eval()
    context = torch.randint(50000, (16, 384))

    @torch.no_grad()
    def step():
        tokens = context
        for _ in range(4):
            logits = model(tokens, use_cache=False, logits_to_keep=1).logits[:, -1].float()
            chosen = torch.multinomial(logits.softmax(-1), 1)
            chosen.tolist()
            tokens = torch.cat([tokens[:, 1:], chosen], 1)

    return step


def bert_embedding():
    model = BertModel(BertConfig(num_hidden_layers=8)).half().eval()
    tokens = torch.randint(30000, (32, 128))
    return torch.no_grad()(lambda: torch.nn.functional.normalize(model(tokens).last_hidden_state.mean(1)))


def t5_training():
    model = T5ForConditionalGeneration(T5Config(num_layers=2, vocab_size=8000, decoder_start_token_id=0))
    optimizer = torch.optim.AdamW(model.parameters())
    source, target = torch.randint(8000, (16, 192)), torch.randint(8000, (16, 64))

    def step():
        optimizer.zero_grad()
        with torch.autocast("cuda", torch.bfloat16):
            loss = model(source, labels=target).loss
        loss.backward()
        optimizer.step()

    return step


def whisper_encoder():
    sizes = {"d_model": 512, "encoder_layers": 6, "encoder_attention_heads": 8, "encoder_ffn_dim": 2048}
    model = WhisperEncoder(WhisperConfig(**sizes)).half().eval()
    spectra = torch.randn(4, 80, 3000).half()
    return torch.no_grad()(lambda: model(spectra))


def mistral_decoding():
    """One token for each of 32 sequences, with a cache of keys and values that grows."""
    sizes = {"hidden_size": 2048, "intermediate_size": 5632, "num_attention_heads": 16, "num_key_value_heads": 8}
    model = MistralForCausalLM(MistralConfig(num_hidden_layers=3, vocab_size=16000, **sizes)).bfloat16().eval()
    tokens = torch.randint(16000, (32, 256))
    with torch.no_grad():
        cache = model(tokens, logits_to_keep=1).past_key_values
    torch.cuda.empty_cache()

    @torch.no_grad()
    def step():
        model(tokens[:, -1:], past_key_values=cache).logits.argmax(-1)
        cache.crop(-1)

    return step
