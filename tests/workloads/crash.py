"""Serves for a while, until a page table gets an entry that points far outside its pool. Usage: crash.py SECONDS"""

import sys
import time

import torch
import triton
import triton.language as tl

PAGES, ROWS, WIDTH = 65536, 32, 512


@triton.jit
def gather_pages(rows, pages, table, width: tl.constexpr):
    columns = tl.arange(0, width)
    page = tl.load(table + tl.program_id(0))
    tl.store(rows + tl.program_id(0) * width + columns, tl.load(pages + page * width + columns))


pages = torch.randn(PAGES, WIDTH, device="cuda")
rows = torch.empty(ROWS, WIDTH, device="cuda")


def step(table):
    gather_pages[(ROWS,)](rows, pages, table, WIDTH)
    pages[:ROWS] = rows.tanh()
    return rows.sum().item()


began = time.monotonic()
while time.monotonic() - began < float(sys.argv[1]):
    step(torch.randint(PAGES, (ROWS,), device="cuda"))
    time.sleep(0.002)
step(torch.full((ROWS,), 1 << 33, device="cuda"))
