"""Silero's sequence model, rearranged to run about three times as fast on the same weights.

Its convolutions span at most four time steps, and onnxruntime runs them one window at a time.
Unrolled into plain matrices, each layer is a single product for all the windows of a run.
"""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

import numpy as np

from voicekit.audio import Samples
from voicekit.models import store

SHA256 = "419d2a8948d2d5d31763d1d4f7b35276644efb63c264d5262de3da4914f16523"
_BINS, _STEPS, _STRIDES = 129, 4, (1, 2, 2, 1)

# Where the model's four spectra take their samples from, in a window padded by reflection.
SPECTRUM_SAMPLES = np.lib.stride_tricks.sliding_window_view(
    np.pad(np.arange(576), (0, 64), mode="reflect"), 256
)[::128].ravel()

_GRAPH = """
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


def path() -> Path:
    return store.folder() / f"silero_vad_dense_{SHA256[:8]}.onnx"


def graph() -> bytes:
    """The rearranged model. It is kept beside the original, to spare the import of `onnx`."""
    original = store.fetch(store.SILERO_SEQUENCE)
    with suppress(OSError):
        if hashlib.sha256(kept := path().read_bytes()).hexdigest() == SHA256:
            return kept
    built = build(original)
    with suppress(OSError):  # a shared folder of models may be read-only
        partial = path().with_suffix(f".{os.getpid()}")
        partial.write_bytes(built)
        partial.replace(path())
    return built


def build(original: Path) -> bytes:
    import onnx

    source = {t.name: onnx.numpy_helper.to_array(t) for t in onnx.load(original).graph.initializer}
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
    model = onnx.parser.parse_model(_GRAPH)
    model.graph.initializer.extend(onnx.numpy_helper.from_array(weights[n], n) for n in weights)
    return model.SerializeToString()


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
