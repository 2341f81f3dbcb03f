"""Small PyTorch programs that each lean on one part of CUDA, for step.py."""

from concurrent.futures import ThreadPoolExecutor

import torch
import triton
import triton.language as tl

torch.manual_seed(0)


def numerics():
    """cuFFT, sorting, double precision and scans."""
    matrix = torch.empty(2048, 2048, device="cuda")
    vector = torch.empty(1 << 24, device="cuda")

    def step():
        spectrum = torch.fft.fft2(matrix).abs().sum()
        square = (matrix.double() @ matrix.double()).float().sum()
        positives = (vector > 0).cumsum(0)[-1].float()
        return torch.stack([spectrum, vector.sort().values[5], square, vector.softmax(0).max(), positives])

    return lambda: (matrix.normal_(), vector.normal_()), step


def perceptron():
    nn = torch.nn
    model = nn.Sequential(nn.Linear(1024, 4096), nn.GELU(), nn.LayerNorm(4096), nn.Linear(4096, 1024))
    return model.cuda().half().requires_grad_(False), torch.empty(512, 1024, device="cuda", dtype=torch.half)


def compiled_graph():
    model, batch = perceptron()
    compiled = torch.compile(model, mode="reduce-overhead")
    return batch.normal_, torch.no_grad()(lambda: compiled(batch).clone())


@triton.jit
def centre_rows(out, rows, width: tl.constexpr):
    at = tl.program_id(0) * width + tl.arange(0, width)
    row = tl.load(rows + at)
    tl.store(out + at, row - tl.sum(row, 0) / width)


def triton_kernel():
    rows = torch.empty(4096, 1024, device="cuda")
    out = torch.empty_like(rows)
    return rows.normal_, lambda: centre_rows[(len(rows),)](out, rows, rows.shape[1])


def two_threads():
    """Each thread uploads from pinned memory in one stream, and computes in another of a different priority."""
    model, batch = perceptron()
    inputs = [torch.empty_like(batch, device="cpu").pin_memory() for _ in range(2)]
    streams = [(torch.cuda.Stream(), torch.cuda.Stream(priority=-worker)) for worker in range(2)]
    pool = ThreadPoolExecutor(2)

    def work(worker):
        copying, computing = streams[worker]
        for _ in range(4):
            with torch.cuda.stream(copying):
                uploaded = inputs[worker].to("cuda", non_blocking=True)
            computing.wait_stream(copying)
            with torch.cuda.stream(computing):
                model(uploaded).sum().item()

    return lambda: [one.normal_() for one in inputs], lambda: list(pool.map(work, range(2)))


def growing():
    """Returns all that it can to the driver in each step, and so must map or allocate it again."""
    model, batch = perceptron()

    def step():
        torch.cuda.empty_cache()
        batch.copy_(model(batch.repeat(32, 1))[: len(batch)])

    return batch.normal_, step


# They differ in the allocator that step.py chooses for them.
expandable = async_pool = growing
