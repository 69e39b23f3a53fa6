"""Does one job of the benchmark with Kernel Tuner and prints its figures, without import time."""

import gzip
import json
import random
import shutil
import sys
import time
import warnings
from pathlib import Path

import numpy
from kernel_tuner import tune_kernel
from kernel_tuner.searchspace import Searchspace
from kernel_tuner.utils.directives import Code, Cxx, Fortran, OpenACC, OpenMP, process_directives


def tune(path: str, chunks: str) -> list[float]:
    """The seconds to build, check and time each chunk size, and how many there were."""
    is_cxx, is_openacc = path.endswith(".cpp"), "_acc." in Path(path).name
    start = time.perf_counter()
    code = Code(OpenACC() if is_openacc else OpenMP(), Cxx() if is_cxx else Fortran())
    sources, all_arguments = process_directives(code, Path(path).read_text())
    arguments = all_arguments["saxpy"]
    answer = [None] * len(arguments)
    answer[2] = 2 * arguments[0] + arguments[1]
    results, _ = tune_kernel(
        "saxpy",
        sources["saxpy"],
        0,
        arguments,
        {"chunk": json.loads(chunks)},
        answer=answer,
        compiler="g++" if is_cxx else "gfortran",
        compiler_options=["-O2", "-fopenacc" if is_openacc else "-fopenmp"],
        quiet=True,
    )
    return [time.perf_counter() - start, len(results)]


def enumerate_space(path: str) -> list[float]:
    """The seconds to list a T1 space, and its size."""
    space = json.loads(Path(path).read_text())["ConfigurationSpace"]
    parameters = {one["Name"]: eval(one["Values"]) for one in space["TuningParameters"]}
    restrictions = [one["Expression"] for one in space["Conditions"]]
    start = time.perf_counter()
    size = Searchspace(parameters, restrictions, max_threads=1024).size
    return [time.perf_counter() - start, size]


def search(path: str, strategy: str, budget: str, seeds: str) -> list[float]:
    """For each seed, the best time that a strategy finds in a gzip cache."""
    with gzip.open(path) as packed, open("cache.json", "wb") as plain:
        shutil.copyfileobj(packed, plain)
    cache = json.loads(Path("cache.json").read_text())
    names = cache["tune_params_keys"]
    valid = {tuple(entry[name] for name in names) for entry in cache["cache"].values()}

    def is_recorded(config: dict[str, int]) -> bool:
        return tuple(config[name] for name in names) in valid

    found = []
    for seed in range(int(seeds)):
        random.seed(seed)
        numpy.random.seed(seed)
        results, _ = tune_kernel(
            cache["kernel_name"],
            f"__global__ void {cache['kernel_name']}() {{}}",
            cache["problem_size"],
            [],
            {name: cache["tune_params"][name] for name in names},
            restrictions=is_recorded,
            cache="cache.json",
            simulation_mode=True,
            strategy=strategy,
            strategy_options={"max_fevals": int(budget)},
            quiet=True,
        )
        found.append(min(one["time"] for one in results if isinstance(one.get("time"), float)))
    return found


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    jobs = {"tune": tune, "enumerate": enumerate_space, "search": search}
    print(*jobs[sys.argv[1]](*sys.argv[2:]))
