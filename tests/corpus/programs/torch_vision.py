"""Networks for images, with random weights."""

import itertools

import torch
from torch import nn
from torchvision import models


def classifying(model, batch, dtype, layout=torch.contiguous_format):
    model = model.eval().to(dtype=dtype, memory_format=layout)
    images = torch.randn(batch, 3, 224, 224).to(dtype=dtype, memory_format=layout)
    return torch.no_grad()(lambda: model(images))


def vit():
    return classifying(models.vit_b_16(), 16, torch.bfloat16)


def convnext():
    return classifying(models.convnext_tiny(), 32, torch.half, torch.channels_last)


def mobilenet():
    return classifying(models.mobilenet_v3_large(), 8, torch.float)


def swin():
    return classifying(models.swin_t(), 16, torch.half)


def denoising_unet():
    def block(inputs, outputs, stride=1):
        return nn.Sequential(nn.GroupNorm(8, inputs), nn.SiLU(), nn.Conv2d(inputs, outputs, 3, stride, 1)).half()

    widths = [64, 128, 256, 512]
    levels = list(itertools.pairwise(widths))
    down = [nn.Sequential(block(narrow, narrow), block(narrow, wide, 2)) for narrow, wide in levels]
    up = [nn.Sequential(block(wide, narrow), nn.Upsample(scale_factor=2)) for narrow, wide in reversed(levels)]
    joining = [block(2 * narrow, narrow) for narrow, _ in reversed(levels)]
    noise = torch.randn(8, 64, 128, 128).half()

    @torch.no_grad()
    def step():
        image, skipped = noise, []
        for layer in down:
            skipped.append(image)
            image = layer(image)
        for layer, join in zip(up, joining, strict=True):
            image = join(torch.cat([layer(image), skipped.pop()], 1))

    return step
