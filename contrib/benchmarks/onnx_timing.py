"""Compares dlbench run --model with ONNX Runtime's own Python timing, in interleaved pairs.

Both use the library of the installed onnxruntime package, one pinned core, and the same inputs.
"""

import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import huggingface_hub
import numpy as np
import onnxruntime

PAIRS, SECONDS, TOKENS = 20, 1, 128
DLBENCH = (
    Path(os.environ.get("DLBENCH_BUILD", Path(__file__).resolve().parents[2])) / "runner/dlbench"
)


def their_rate(session: Any, feed: dict[str, Any]) -> float:
    start, count = time.perf_counter(), 0
    while time.perf_counter() - start < SECONDS:
        session.run(None, feed)
        count += 1
    return count / (time.perf_counter() - start)


def our_rate(model: str, folder: str) -> float:
    words = [
        str(DLBENCH),
        "run",
        "--model",
        model,
        "--input",
        folder,
        "--repeats=1",
        f"--duration={SECONDS}",
        "--json",
    ]
    variables = {"DLBENCH_ONNXRUNTIME": onnxruntime.__path__[0], "DLBENCH_JOURNAL_DIR": folder}
    output = subprocess.run(
        words, check=True, stdout=subprocess.PIPE, env=os.environ | variables
    ).stdout
    return float(json.loads(output)["result"]["throughput"])


def main() -> None:
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    model = huggingface_hub.hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model, options)
    ids = np.random.default_rng(0).integers(1000, 20000, (1, TOKENS))
    feed = {
        "input_ids": ids,
        "attention_mask": np.ones_like(ids),
        "token_type_ids": np.zeros_like(ids),
    }
    their_rate(session, feed)
    with tempfile.TemporaryDirectory() as folder:
        for name, values in feed.items():
            np.save(f"{folder}/{name}.npy", values)
        ratios = [our_rate(model, folder) / their_rate(session, feed) for _ in range(PAIRS)]
    low, median, high = statistics.quantiles(ratios)
    print(f"dlbench over ONNX Runtime {onnxruntime.__version__} in Python:", end=" ")
    print(f"{median:.3f} (quartiles {low:.3f}, {high:.3f})")


if __name__ == "__main__":
    main()
