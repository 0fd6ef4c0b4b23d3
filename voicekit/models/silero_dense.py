"""Silero's sequence model, rearranged to run about three times as fast on the same weights.

Its convolutions span at most four time steps, and onnxruntime runs them one window at a time.
Unrolled into plain matrices, each layer is a single product for all the windows of a run.
"""

import math
from pathlib import Path

import numpy as np
from onnxruntime import InferenceSession

from voicekit.audio import Samples
from voicekit.models import store

GRAPH = Path(__file__).with_suffix(".onnx")  # `python -m voicekit.models.silero_dense` writes it

# Where each tensor's bytes begin in the pinned file, and its shape.
_TENSORS = {
    "stft.forward_basis_buffer": (7020, (258, 1, 256)),
    "encoder.0.weight": (271248, (128, 129, 3)),
    "encoder.0.bias": (469419, (128,)),
    "encoder.1.weight": (469966, (64, 128, 3)),
    "encoder.1.bias": (568296, (64,)),
    "encoder.2.weight": (568586, (64, 64, 3)),
    "encoder.2.bias": (617764, (64,)),
    "encoder.3.weight": (618055, (128, 64, 3)),
    "encoder.3.bias": (716386, (128,)),
    "output.weight": (716928, (1, 128, 1)),
    "output.bias": (717461, (1,)),
    "onnx::LSTM_209": (717499, (1, 512, 128)),
    "onnx::LSTM_210": (979677, (1, 512, 128)),
    "onnx::LSTM_211": (1241850, (1, 1024)),
}
_BINS, _STEPS, _STRIDES = 129, 4, (1, 2, 2, 1)

# Where the model's four spectra take their samples from, in a window padded by reflection.
SPECTRUM_SAMPLES = np.lib.stride_tricks.sliding_window_view(
    np.pad(np.arange(576), (0, 64), mode="reflect"), 256
)[::128].ravel()

_SOURCE = """
<ir_version: 8, opset_import: ["" : 17]>
silero (float[frames, 256] samples, float[1, streams, 128] h, float[1, streams, 128] c)
    => (float[windows] speech, float[1, streams, 128] next_h, float[1, streams, 128] next_c)
<int64[2] by_window = {-1, 516}, int64[2] by_row = {-1, 128}, int64[1] flat = {-1}>
{
    real = MatMul(samples, cosines)
    imaginary = MatMul(samples, sines)
    real_power = Mul(real, real)
    imaginary_power = Mul(imaginary, imaginary)
    power = Add(real_power, imaginary_power)
    magnitude = Sqrt(power)
    layer0 = Reshape(magnitude, by_window)
    sum0 = Gemm(layer0, weight0, bias0)
    layer1 = Relu(sum0)
    sum1 = Gemm(layer1, weight1, bias1)
    layer2 = Relu(sum1)
    sum2 = Gemm(layer2, weight2, bias2)
    layer3 = Relu(sum2)
    sum3 = Gemm(layer3, weight3, bias3)
    encoded = Relu(sum3)
    per_step = Shape<start = 1>(h)
    by_step = Concat<axis = 0>(flat, per_step)
    sequence = Reshape(encoded, by_step)
    states, next_h, next_c = LSTM<hidden_size = 128>(sequence, lstm_w, lstm_r, lstm_b, "", h, c)
    rows = Reshape(states, by_row)
    active = Relu(rows)
    logit = Gemm(active, output_weight, output_bias)
    probability = Sigmoid(logit)
    speech = Reshape(probability, flat)
}
"""


def open_session() -> InferenceSession:
    return store.open_session(GRAPH.read_bytes(), _weights())


def weightless_graph() -> bytes:
    """What `GRAPH` holds, kept there because `onnx`, which makes it, is a large install."""
    import onnx

    model = onnx.parser.parse_model(_SOURCE)
    for name, weight in _weights().items():
        tensor = model.graph.initializer.add(name=name, dims=weight.shape)
        tensor.data_type, tensor.data_location = tensor.FLOAT, tensor.EXTERNAL
        tensor.external_data.add(key="location", value="given-when-opened")
    return model.SerializeToString()


def _weights() -> dict[str, Samples]:
    content = store.fetch(store.SILERO_SEQUENCE).read_bytes()
    source = {
        name: np.frombuffer(content, "<f4", math.prod(shape), offset).reshape(shape)
        for name, (offset, shape) in _TENSORS.items()
    }
    basis = source["stft.forward_basis_buffer"][:, 0].T
    weights = {
        "cosines": basis[:, :_BINS],
        "sines": basis[:, _BINS:],
        "lstm_w": source["onnx::LSTM_209"],
        "lstm_r": source["onnx::LSTM_210"],
        "lstm_b": source["onnx::LSTM_211"],
        "output_weight": source["output.weight"][0],
        "output_bias": source["output.bias"],
    }
    steps = _STEPS
    for layer, stride in enumerate(_STRIDES):
        weights[f"weight{layer}"] = _unrolled(source[f"encoder.{layer}.weight"], steps, stride)
        steps = -(-steps // stride)
        weights[f"bias{layer}"] = np.tile(source[f"encoder.{layer}.bias"], steps)
    return {name: np.array(weight, order="C") for name, weight in weights.items()}


def _unrolled(kernel: Samples, steps: int, stride: int) -> Samples:
    """The matrix that does a zero-padded convolution of width 3 over so many time steps."""
    outputs, inputs, width = kernel.shape
    centres = range(0, steps, stride)
    matrix = np.zeros((steps, inputs, len(centres), outputs), np.float32)
    for position, centre in enumerate(centres):
        for tap in range(width):
            if 0 <= centre + tap - 1 < steps:
                matrix[centre + tap - 1, :, position] = kernel[:, :, tap].T
    return matrix.reshape(steps * inputs, -1)


if __name__ == "__main__":
    GRAPH.write_bytes(weightless_graph())
