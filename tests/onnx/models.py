"""Writes small ONNX models, and inputs for them, into the working folder."""

from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from onnxruntime import quantization


def save(name, nodes, inputs, weights=None, output=TensorProto.FLOAT, **options):
    ports = [helper.make_tensor_value_info(*port) for port in inputs]
    tensors = [numpy_helper.from_array(values, key) for key, values in (weights or {}).items()]
    graph = helper.make_graph(
        nodes, name, ports, [helper.make_tensor_value_info("y", output, None)], tensors
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    onnx.save(model, f"{name}.onnx", **options)


matrix = np.random.default_rng(0).random((256, 256), np.float32)
product = [helper.make_node("MatMul", ["x", "w"], ["y"])]
rows = ("x", TensorProto.FLOAT, ["batch", "rows", 256])
save("product", product, [rows], {"w": matrix})
save("outside", product, [rows], {"w": matrix}, save_as_external_data=True, location="outside.data")
save(
    "half",
    product,
    [("x", TensorProto.FLOAT16, [1, 256])],
    {"w": matrix.astype(np.float16)},
    TensorProto.FLOAT16,
)
save("root", [helper.make_node("Sqrt", ["x"], ["y"])], [("x", TensorProto.FLOAT, [1, None])])
save(
    "lookup",
    [helper.make_node("Gather", ["w", "ids"], ["y"])],
    [("ids", TensorProto.INT64, [1, "count"])],
    {"w": matrix},
)
save(
    "words",
    [helper.make_node("Identity", ["x"], ["y"])],
    [("x", TensorProto.STRING, [1])],
    output=TensorProto.STRING,
)
quantization.quantize_dynamic("product.onnx", "quantised.onnx")
np.save("positive.npy", np.ones((1, 7), np.float32))
np.save("beyond.npy", np.array([[3, 999]]))
Path("cut.onnx").write_bytes(Path("product.onnx").read_bytes()[:5000])
