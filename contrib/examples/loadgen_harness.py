"""A LoadGen harness round a matrix product, where a real one would run its model:

srun -c 8 --dlbench-placement=compact dlbench wrap -- python loadgen_harness.py [SCENARIO]

dlbench finds LoadGen's logs by itself, and records their result and their verdict.
"""

import sys
import time
from typing import Any

import mlperf_loadgen as loadgen
import numpy as np

SAMPLES, SECONDS = 64, 2

weights = np.random.default_rng(0).random((1024, 1024), np.float32)
inputs = np.random.default_rng(1).random((SAMPLES, 16, 1024), np.float32)


def issue(samples: list[Any]) -> None:
    for sample in samples:
        inputs[sample.index] @ weights
        loadgen.QuerySamplesComplete([loadgen.QuerySampleResponse(sample.id, 0, 0)])


def seconds_for(sample: int) -> float:
    start = time.perf_counter()
    inputs[sample] @ weights
    return time.perf_counter() - start


rate = 1 / min(map(seconds_for, range(SAMPLES)))
settings = loadgen.TestSettings()
settings.scenario = getattr(loadgen.TestScenario, sys.argv[1] if sys.argv[1:] else "Offline")
settings.mode = loadgen.TestMode.PerformanceOnly
settings.min_duration_ms, settings.min_query_count = 1000 * SECONDS, SAMPLES
settings.offline_expected_qps = 1.5 * rate  # too low a guess makes the run too short to be valid
settings.server_target_qps, settings.server_target_latency_ns = rate / 4, 100_000_000

system = loadgen.ConstructSUT(issue, lambda: None)
library = loadgen.ConstructQSL(SAMPLES, SAMPLES, lambda _: None, lambda _: None)
loadgen.StartTest(system, library, settings)
loadgen.DestroyQSL(library)
loadgen.DestroySUT(system)
