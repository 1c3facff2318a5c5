"""The peers, each computing in FP32 with its own optimisations on. Each compiles a part."""

from pathlib import Path
from typing import Any

import onnxruntime
import openvino
import torch
from onnxruntime.transformers import optimizer
from onnxruntime.transformers.fusion_options import FusionOptions
from parts import Part, Run


def export(part: Part, path: Path) -> None:
    path.parent.mkdir()  # weights over 2 GB become files beside it
    torch.onnx.export(
        part.module.eval(),
        part.arguments,
        str(path),
        input_names=[f"input_{i}" for i in range(len(part.arguments))],
        dynamic_axes={f"input_{i}": axes for i, axes in part.free_axes.items()},
        opset_version=17,
        dynamo=False,
    )


def fuse_transformer(path: Path, kind: str, heads: int, width: int) -> None:
    options = FusionOptions(kind)
    options.use_multi_head_attention = kind == "bart"  # as its own Whisper converter has it
    model = optimizer.optimize_model(str(path), kind, heads, width, options, opt_level=0)
    model.save_model_to_file(str(path.with_name("fused.onnx")), use_external_data_format=True)
    fused = {name: count for name, count in model.get_fused_operator_statistics().items() if count}
    print(f"the transformer optimiser fused {fused}", flush=True)


def halve_weights(path: Path) -> None:
    """OpenVINO alone can keep 16-bit weights and sum in FP32, as dlbench does for Llama."""
    model = openvino.Core().read_model(path)
    openvino.save_model(model, path.with_suffix(".xml"), compress_to_fp16=True)


def feed_of(values: list[Any], names: list[str]) -> dict[str, Any]:
    return {name: values[int(name.removeprefix("input_"))] for name in names}


def onnx_runtime(path: Path, cpus: list[int]) -> Run:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = len(cpus)
    options.log_severity_level = 3
    if len(cpus) > 1:  # it numbers CPUs from 1, and the caller is its first thread
        others = ";".join(str(cpu + 1) for cpu in cpus[1:])
        options.add_session_config_entry("session.intra_op_thread_affinities", others)
    session = onnxruntime.InferenceSession(path, options)
    names = [given.name for given in session.get_inputs()]
    return lambda values: list(session.run(None, feed_of(values, names)))


def open_vino(path: Path, cpus: list[int], fed_back: bool) -> Run:
    """Outputs that are `fed_back` as inputs must be copies."""
    settings = {
        "INFERENCE_NUM_THREADS": len(cpus),
        "INFERENCE_PRECISION_HINT": "f32",
        "DYNAMIC_QUANTIZATION_GROUP_SIZE": 0,
        "PERFORMANCE_HINT": "LATENCY",
        "ENABLE_CPU_PINNING": True,
    }
    halved = path.with_suffix(".xml")
    model = openvino.Core().compile_model(halved if halved.exists() else path, "CPU", settings)
    request = model.create_infer_request()
    names = [name for given in model.inputs for name in given.names if name.startswith("input_")]
    return lambda values: list(
        request.infer(
            feed_of(values, names), share_inputs=True, share_outputs=not fed_back
        ).to_tuple()
    )


def pytorch(part: Part, frozen: bool) -> Run:
    """Eager, or traced and frozen with weights packed for oneDNN."""
    module = part.module.eval()
    if frozen:
        module = torch.jit.optimize_for_inference(
            torch.jit.trace(module, part.arguments, check_trace=False, strict=False)
        )
        module(*part.arguments)  # it optimises on its second run

    def run(values: list[Any]) -> list[Any]:
        output = module(*map(torch.from_numpy, values))
        return [x.numpy() for x in ([output] if isinstance(output, torch.Tensor) else output)]

    return run
