"""Times dlbench and its peers in turn, on the same cores, weights and inputs.

Prints the median, over the rounds, of dlbench's throughput over each peer's in that round. Run it
with the Python of contrib/python-env, on a quiet machine.
"""

import argparse
import importlib
import json
import multiprocessing
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import runtimes
import torch
from cores import core_of
from parts import Core, Run

sys.path.append(str(Path(__file__).resolve().parents[2] / "tests/reference"))
harness, networks = map(importlib.import_module, ("harness", "networks"))

PEERS = ["onnxruntime", "onnxruntime-fused", "openvino", "pytorch", "detectron2"]
# For ONNX Runtime's transformer optimiser: its kind of model, and the keys of the heads and width.
FUSIONS = {
    "bert": ("bert", "num_attention_heads", "hidden_size"),
    "whisper": ("bart", "encoder_attention_heads", "d_model"),
    "llama3.1-8b": ("gpt2", "num_attention_heads", "hidden_size"),
}


def sizes_of(arguments: argparse.Namespace) -> list[str]:
    return [f"--size={arguments.size}", *(f"--set={setting}" for setting in arguments.set)]


def options_of(arguments: argparse.Namespace) -> list[str]:
    return [*sizes_of(arguments), f"--batch={arguments.batch}", f"--kernels={arguments.kernels}"]


def model_paths(core: Core, folder: Path) -> list[Path]:
    return [folder / f"part-{i}" / "model.onnx" for i in range(len(core.parts))]


def start_peers(
    core: Core, folder: Path, cpus: list[int], wanted: list[str]
) -> dict[str, list[Run]]:
    peers, paths = {}, model_paths(core, folder)
    if "onnxruntime" in wanted:
        peers["onnxruntime"] = [runtimes.onnx_runtime(path, cpus) for path in paths]
    if "onnxruntime-fused" in wanted:
        fused = [path.with_name("fused.onnx") for path in paths]
        peers["onnxruntime-fused"] = [runtimes.onnx_runtime(path, cpus) for path in fused]
    if "detectron2" in wanted and core.whole:
        peers["detectron2"] = [core.whole()]
    if "openvino" in wanted:
        peers["openvino"] = [runtimes.open_vino(path, cpus, bool(core.drive)) for path in paths]
    if "pytorch" in wanted:
        # Freezing is what gets convolutions their packed weights and blocked layout.
        convolves = core.parts[0].arguments[0].dim() > 3
        peers["pytorch"] = [runtimes.pytorch(part, convolves) for part in core.parts]
    return peers


def check_outputs(core: Core, peers: dict[str, list[Run]], ours: dict[str, Any]) -> None:
    """Also warms the peers up. Where dlbench has no such output, they must agree with PyTorch."""
    expected = (
        ours[core.output] if core.output else core.query([runtimes.pytorch(core.parts[0], False)])
    )
    for name, runs in peers.items():
        theirs = np.moveaxis(core.query(runs), 1, -1) if core.channels_first else core.query(runs)
        error = np.abs(theirs - expected).max() / np.abs(expected).max()
        # Halving OpenVINO's weights rounds its other constants to FP16 too.
        if not error <= harness.TOLERANCE * (3 if core.half_weights and name == "openvino" else 1):
            sys.exit(f"{name} differs by {error:.1e} of the largest value")


def queries_per_second(core: Core, runs: list[Run], seconds: float) -> float:
    start, count = time.perf_counter(), 0
    while count == 0 or time.perf_counter() - start < seconds:
        core.query(runs)
        count += 1
    return count / (time.perf_counter() - start)


def race(
    workload: str,
    core: Core,
    peers: dict[str, list[Run]],
    cpus: list[int],
    arguments: argparse.Namespace,
) -> None:
    threads = len(cpus)
    rates: dict[str, list[float]] = {name: [] for name in ("dlbench", *peers)}
    words = [
        "run",
        "--workload",
        workload,
        *options_of(arguments),
        "--threads",
        threads,
        "--repeats",
        1,
        "--json",
    ]
    for _ in range(arguments.rounds):
        os.sched_setaffinity(0, cpus)  # OpenVINO may leave its caller pinned
        record = json.loads(harness.dlbench(*words, "--duration", arguments.duration))
        if not record["valid"]:
            sys.exit(f"dlbench's run is invalid: {record['invalid_reasons']}")
        rates["dlbench"].append(record["result"]["throughput"])
        for name, runs in peers.items():
            # ONNX Runtime pins its other threads, and leaves the caller's CPU to the caller.
            os.sched_setaffinity(0, cpus[:1] if name.startswith("onnx") else cpus)
            time.sleep(0.2)  # for the last peer's threads to stop spinning
            rates[name].append(
                queries_per_second(core, runs, arguments.duration) * arguments.batch / core.calls
            )
    ours = np.array(rates.pop("dlbench"))
    ratios = [f"{name} {statistics.median(ours / theirs):.2f}x" for name, theirs in rates.items()]
    weights, peak = record["workload"]["weights"], record["measurement"]["peak_memory_bytes"]
    prepared, plain = weights["prepared_bytes"], 4 * weights["parameters"]
    print(
        f"{workload}, batch {arguments.batch}, {threads} threads:",
        f"{statistics.median(ours):.4g}/s; over {', '.join(ratios)};",
        f"peak {peak / 1e6:.0f} MB, prepared {prepared / 1e6:.0f} MB, FP32 {plain / 1e6:.0f} MB",
        flush=True,
    )


def load_core(workload: str, folder: Path, in_pytorch: bool) -> Core:
    torch.set_grad_enabled(False)
    inputs, ours = harness.read_folder(folder / "inputs"), harness.read_folder(folder / "ours")
    return core_of(workload, networks.load_reference(workload, folder), inputs, ours, in_pytorch)


def peers_for(workload: str, arguments: argparse.Namespace) -> list[str]:
    suits = {"onnxruntime-fused": workload in FUSIONS, "detectron2": workload.startswith("d2-")}
    return [peer for peer in arguments.peers if suits.get(peer, True)]


def export(workload: str, folder: Path) -> tuple[list[Path], bool]:
    """Gives the parts' files, and whether dlbench keeps their weights in 16 bits."""
    core = load_core(workload, folder, in_pytorch=True)
    paths = model_paths(core, folder)
    for part, path in zip(core.parts, paths, strict=True):
        runtimes.export(part, path)
    return paths, core.half_weights


def convert(workload: str, folder: Path, wanted: list[str]) -> None:
    config = json.loads((folder / "config.json").read_text())
    paths, half_weights = apart(export, workload, folder)
    for path in paths:
        if "onnxruntime-fused" in wanted:
            kind, heads, width = FUSIONS[workload]
            apart(runtimes.fuse_transformer, path, kind, config[heads], config[width])
        if half_weights and "openvino" in wanted:
            apart(runtimes.halve_weights, path)


def compete(
    workload: str, folder: Path, cpus: list[int], wanted: list[str], arguments: argparse.Namespace
) -> None:
    torch.set_num_threads(len(cpus))
    core = load_core(workload, folder, in_pytorch="pytorch" in wanted)
    peers = start_peers(core, folder, cpus, wanted)
    check_outputs(core, peers, harness.read_folder(folder / "ours"))
    race(workload, core, peers, cpus, arguments)


def apart(function: Callable[..., Any], *arguments: object) -> Any:
    """In a process of its own: peers size their pools once, and never give memory back."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def benchmark(workload: str, folder: Path, arguments: argparse.Namespace) -> None:
    harness.dlbench("export", "--workload", workload, "--output", folder, *sizes_of(arguments))
    inputs = {
        name: values[np.arange(arguments.batch) % len(values)]
        for name, values in harness.read_folder(folder).items()
    }
    harness.write_folder(folder / "inputs", inputs)
    harness.write_folder(
        folder / "ours", harness.infer(workload, *options_of(arguments), inputs=inputs)
    )
    peers = peers_for(workload, arguments)
    convert(workload, folder, peers)
    allowed = os.sched_getaffinity(0)
    for threads in arguments.threads:
        plan = json.loads(harness.dlbench("plan", "--threads", threads, "--json"))
        cpus = plan["tasks"][0]["thread_cpus"]
        os.sched_setaffinity(0, cpus)
        for wanted in [[peer] for peer in peers] if arguments.singly else [peers]:
            apart(compete, workload, folder, cpus, wanted, arguments)
        os.sched_setaffinity(0, allowed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=["resnet50", "bert"])
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=PEERS)
    parser.add_argument("--singly", action="store_true", help="keep one peer in memory at a time")
    parser.add_argument("--batch", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--duration", type=float, default=1, help="seconds for each turn")
    parser.add_argument("--size", choices=["full", "small"], default="full")
    parser.add_argument("--kernels", default="auto")
    parser.add_argument("--set", action="append", default=[], metavar="SIZE=VALUE")
    arguments = parser.parse_args()
    for workload in arguments.workloads:
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["DLBENCH_JOURNAL_DIR"] = scratch
            benchmark(workload, Path(scratch) / "model", arguments)


if __name__ == "__main__":
    main()
