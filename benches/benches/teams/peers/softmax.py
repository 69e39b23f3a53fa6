"""PyTorch's softmax on a GPU, with the commands of spaces/peers/common.hpp."""

import sys

import torch


def scores(rows: int, columns: int) -> torch.Tensor:
    """The `scores` of examples/teams/inputs.rs."""
    # This equals the multiplier modulo 2^32, and keeps the products within 64 bits.
    multiplier, mask = 2654435761 - 2**32, 2**32 - 1
    mixed = torch.arange(1, rows * columns + 1, device="cuda") * multiplier & mask
    hashes = (mixed ^ mixed >> 15) * multiplier & mask
    return (100 + (hashes >> 22).float() / 256).reshape(rows, columns)


def weigh(values: torch.Tensor) -> float:
    weights = torch.arange(values.numel(), device="cuda") % 4 + 1
    return (values.flatten().double() * weights).sum().item()


def seconds(x: torch.Tensor, calls: int) -> float:
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    start.record()
    for _ in range(calls):
        torch.softmax(x, dim=1)
    end.record()
    end.synchronize()
    return start.elapsed_time(end) / 1000


def seconds_per_call(x: torch.Tensor, span: float) -> float:
    seconds(x, 1)
    calls = 1
    while (elapsed := seconds(x, calls)) < span:
        calls *= 2
    return elapsed / calls


def main() -> None:
    x = scores(1, 1)
    print(0, flush=True)
    for line in sys.stdin:
        command, argument, *_ = line.split()
        if command == "set":
            x = scores(*map(int, argument.partition(":")[2].split("x")))
            print(weigh(torch.softmax(x, dim=1)), flush=True)
        else:
            print(seconds_per_call(x, float(argument)), flush=True)


main()
