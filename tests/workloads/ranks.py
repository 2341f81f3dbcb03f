"""Jobs of several ranks that share one GPU. Usage: torchrun --nproc-per-node 2 ranks.py JOB [--steps N]

The steps lie between cuProfilerStart and cuProfilerStop. Rank 0 prints their median time before, within and after.
"""

import argparse
import json
import os
import statistics
import time

import torch
from torch import distributed
from torch.distributed.fsdp import fully_shard

WIDTH = 1024


def join():
    """NCCL takes the ranks for hosts of their own, and talks over loopback."""
    os.environ.update(NCCL_SOCKET_IFNAME="lo", GLOO_SOCKET_IFNAME="lo", NCCL_IB_DISABLE="1")
    os.environ.update(NCCL_HOSTID=f"host{os.environ['RANK']}", LOCAL_RANK="0")
    distributed.init_process_group("nccl", device_id=torch.device("cuda:0"))
    torch.manual_seed(distributed.get_rank())


def layers():
    blocks = [torch.nn.Sequential(torch.nn.Linear(WIDTH, WIDTH), torch.nn.GELU()) for _ in range(3)]
    return torch.nn.Sequential(*blocks).cuda()


def training(model):
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)

    def step():
        optimizer.zero_grad()
        model(torch.randn(1024, WIDTH, device="cuda")).square().mean().backward()
        optimizer.step()

    return step


def ddp():
    return training(torch.nn.parallel.DistributedDataParallel(layers(), bucket_cap_mb=4))


def fsdp():
    model = layers()
    for block in model:
        fully_shard(block)
    return training(fully_shard(model))


def graph():
    torch.set_grad_enabled(False)
    model, tokens, captured = layers(), torch.randn(64, WIDTH, device="cuda"), torch.cuda.CUDAGraph()

    def decode():
        hidden = tokens
        for block in model:
            hidden = block(hidden)
            distributed.all_reduce(hidden)

    decode()
    with torch.cuda.graph(captured):
        decode()
    return lambda: (tokens.normal_(), captured.replay(), tokens.normal_(), captured.replay())


def assorted():
    """Every other kind of call, in groups too, and in a second communicator."""
    rank, ranks = distributed.get_rank(), distributed.get_world_size()
    second = distributed.new_group(range(ranks))

    def made(count, kind=torch.float32):
        return (torch.rand(count, device="cuda") * 9).to(kind)

    def step():
        distributed.broadcast(made(1001, torch.uint8), 1)
        distributed.reduce(made(3000, torch.float64), 0)
        distributed.all_reduce(made(77, torch.int64), distributed.ReduceOp.MAX, group=second)
        distributed.all_reduce(made(4097, torch.bfloat16), distributed.ReduceOp.AVG)
        distributed.all_to_all_single(made(512 * ranks), made(512 * ranks))
        distributed.all_reduce_coalesced([made(100 + 7 * index) for index in range(50)] + [made(1 << 20)])
        # The check leaves out the last kernel, so that must make what is sent, and not what is overwritten.
        received, sent = made(5000), made(5000)
        exchange = [
            distributed.P2POp(distributed.isend, sent, (rank + 1) % ranks),
            distributed.P2POp(distributed.irecv, received, (rank - 1) % ranks),
        ]
        for request in distributed.batch_isend_irecv(exchange):
            request.wait()

    return step


def median_seconds(step, steps):
    times = []
    for _ in range(steps):
        began = time.perf_counter()
        step()
        torch.cuda.synchronize()
        times.append(time.perf_counter() - began)
    return statistics.median(times)


def measure(step, steps):
    median_seconds(step, 3)
    before = median_seconds(step, steps)
    torch.cuda.profiler.start()
    within = median_seconds(step, steps)
    torch.cuda.profiler.stop()
    return {"before": before, "within": within, "after": median_seconds(step, steps)}


def main():
    jobs = {job.__name__: job for job in (ddp, fsdp, graph, assorted)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("--steps", type=int, default=1)
    arguments = parser.parse_args()
    join()
    times = measure(jobs[arguments.job](), arguments.steps)
    if distributed.get_rank() == 0:
        print(json.dumps(times), flush=True)
    distributed.destroy_process_group()


if __name__ == "__main__":
    main()
