import io
import json
import subprocess
import sys

import av
import numpy as np
import pytest
import soundfile
import soxr
from click.testing import CliRunner

import voicekit
from voicekit.cli import main
from voicekit.paths import FIXTURES
from voicekit.turns import detect_turns, group_segments

CALL = FIXTURES / "vad/call_a.wav"


@pytest.fixture(scope="module")
def call():
    return voicekit.load(CALL)


def run(*arguments):
    return CliRunner().invoke(main, ["turns", *map(str, arguments)])


@pytest.mark.parametrize(
    ("name", "subtype", "rate"),
    [
        ("a.wav", "PCM_U8", 16000),
        ("a.wav", "PCM_16", 44100),
        ("a.WAV", "PCM_24", 48000),
        ("a.wav", "PCM_32", 22050),
        ("a.wav", "FLOAT", 96000),
        ("a.wav", "ULAW", 16000),
        ("a.wav", "ALAW", 16000),
        ("a.wav", "ULAW", 8000),
        ("a.wav", "ALAW", 8000),
        ("a.wav", "PCM_16", 8000),
        ("a.wav", "PCM_16", 11025),
        ("é 1.flac", "PCM_16", 32000),
        ("a.ogg", "VORBIS", 44100),
        ("a.mp3", "MPEG_LAYER_III", 44100),
        ("a.mp3", "MPEG_LAYER_III", 16000),
    ],
)
def test_every_encoding_gives_the_clean_files_turns(call, tmp_path, name, subtype, rate):
    soundfile.write(tmp_path / name, soxr.resample(call, 16000, rate), rate, subtype)
    turns = detect_turns(voicekit.load(tmp_path / name))
    assert len(turns) == 3
    assert np.abs(np.subtract(turns, detect_turns(call))).max() <= (0.3 if rate == 8000 else 0.1)


@pytest.mark.parametrize("rate", [8000, 24000, 44100])
def test_reading_in_blocks_changes_no_sample(call, tmp_path, capfd, rate):
    for name in ("a.wav", "a.mp3", "a.ogg"):
        soundfile.write(tmp_path / name, soxr.resample(call, 16000, rate), rate)
        whole = soxr.resample(soundfile.read(tmp_path / name, dtype="float32")[0], rate, 16000)
        assert np.abs(voicekit.load(tmp_path / name) - whole).max() < 1e-5
    assert capfd.readouterr().err == ""


def test_other_peoples_wav_encodings_load(real_data):
    paths = sorted(real_data.glob("wav-formats/*.wav"))
    assert len(paths) == 14
    for path in paths:
        if "-be" in path.name:
            with pytest.raises(voicekit.InputError, match="not readable"):
                voicekit.load(path, channel=0)
            continue
        whole, rate = soundfile.read(path, dtype="float32", always_2d=True)
        samples = voicekit.load(path, channel=0)
        assert samples.dtype == np.float32
        assert np.array_equal(samples, soxr.resample(whole[:, 0], rate, 16000))


class Pipe(io.BytesIO):
    def seekable(self):
        return False


def streamed(samples, container, codec, skip=(), **options):
    """A file as a program writes it when it can't go back to finish the header."""
    with av.open(pipe := Pipe(), "w", container, options=options) as file:
        stream = file.add_stream(codec, 16000, layout="mono")
        frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
        frame.sample_rate, frame.pts = 16000, 0
        packets = [*stream.encode(frame), *stream.encode()]
        file.mux([packet for number, packet in enumerate(packets) if number not in skip])
    return pipe.getvalue()


@pytest.mark.parametrize(
    ("container", "codec", "options"),
    [
        ("mp3", "mp3", {}),
        ("flac", "flac", {}),
        ("wav", "pcm_s16le", {}),
        ("webm", "libopus", {}),
        ("ipod", "aac", {"movflags": "frag_keyframe+empty_moov"}),
    ],
)
def test_a_streamed_file_loads_whole(call, tmp_path, container, codec, options):
    (path := tmp_path / "a.wav").write_bytes(streamed(call[:80_000], container, codec, **options))
    assert len(voicekit.load(path)) / 16000 == pytest.approx(5, abs=0.15)
    assert voicekit.audio.duration(path) == pytest.approx(5, abs=0.15)


def test_lost_packets_move_nothing_that_follows(call, tmp_path):
    (tmp_path / "a").write_bytes(streamed(call[:80_000], "webm", "libopus", skip=range(50, 100)))
    samples = voicekit.load(tmp_path / "a")
    assert len(samples) / 16000 == pytest.approx(5, abs=0.03)
    assert not samples[17_000:31_000].any()


def test_a_wav_with_no_sizes_and_half_a_last_sample_loads(call, tmp_path):
    content = bytearray(CALL.read_bytes())
    at = content.find(b"data") + 4
    content[4:8] = content[at : at + 4] = bytes(4)
    (tmp_path / "a.wav").write_bytes(content[:-1])
    samples = voicekit.load(tmp_path / "a.wav")
    assert len(samples) > len(call) - 1600 and np.array_equal(samples, call[: len(samples)])
    assert voicekit.audio.duration(tmp_path / "a.wav") == pytest.approx(len(call) / 16000, 1e-3)


def test_a_title_that_is_not_utf8_does_no_harm(tmp_path):
    with soundfile.SoundFile(path := tmp_path / "a.wav", "w", 16000, 1) as file:
        file.title = "cafe"
        file.write(np.zeros(800))
    path.write_bytes(path.read_bytes().replace(b"cafe", b"caf\xe9"))
    assert len(voicekit.load(path)) == 800


def test_a_playlist_opens_no_other_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    voicekit.save("private.wav", np.zeros(800))
    (tmp_path / "a.wav").write_text("ffconcat version 1.0\nfile private.wav\n")
    with pytest.raises(voicekit.InputError, match="not readable"):
        voicekit.load("a.wav")


def test_a_file_past_the_limit_is_refused_before_it_is_decoded(monkeypatch):
    monkeypatch.setattr(voicekit.audio, "MAX_HOURS", 0.001)
    with pytest.raises(voicekit.InputError, match="longer than the limit"):
        next(voicekit.audio.read_blocks(CALL))


def test_importing_voicekit_loads_no_decoder():
    check = "import sys, voicekit; sys.exit(len({'av', 'soundfile', 'onnx'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


def test_integer_and_float_arrays_agree(call):
    integers, _ = soundfile.read(CALL, dtype="int16")
    assert detect_turns(integers) == detect_turns(call) == detect_turns(call.astype(np.float64))
    assert voicekit.dbfs(integers) == voicekit.dbfs(call)


def test_dbfs_of_known_signals():
    assert voicekit.dbfs(np.sin(np.arange(16000) * np.pi / 8)) == pytest.approx(-3.0103, abs=1e-3)
    assert voicekit.dbfs(np.zeros(480)) == voicekit.dbfs([]) == -120


@pytest.mark.parametrize(
    "other_side",
    [
        lambda x: x,
        lambda x: -x,
        lambda x: 0.4 * np.roll(x, 20),
        np.zeros_like,
        lambda x: np.random.default_rng(0).normal(0, 0.003, len(x)),
    ],
    ids=["same", "inverted", "quieter and later", "silent", "hiss"],
)
@pytest.mark.parametrize("side", [0, 1])
def test_stereo_with_one_sound_just_loads(call, tmp_path, other_side, side):
    sides = np.roll(np.stack([call, other_side(call)], axis=1), side, axis=1)
    soundfile.write(tmp_path / "a.wav", sides, 16000)
    assert np.abs(np.abs(voicekit.load(tmp_path / "a.wav")) - np.abs(call)).max() < 1e-4


def test_two_real_speakers_ask_which_channel(real_data):
    for path in sorted(real_data.glob("ami-overlaps/audio/*.wav")):
        with pytest.raises(voicekit.InputError, match="which channel"):
            voicekit.load(path)
    assert np.array_equal(voicekit.load(path, 1), soundfile.read(path, dtype="float32")[0][:, 1])


@pytest.mark.parametrize("length", [0, 1, 600, 160_000])
def test_silence_and_short_clips_give_no_turns(tmp_path, length):
    soundfile.write(tmp_path / "a.wav", np.zeros((length, 2)), 44100)
    result = run(tmp_path / "a.wav", "--json", "--plot", tmp_path / "a.png")
    assert json.loads(result.stdout) == {"turns": []}


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: None, "no such file"),
        (lambda path: path.touch(), "empty"),
        (lambda path: path.mkdir(), "folder"),
        (lambda path: path.write_text("hello, this is not audio"), "not readable as WAV"),
        (lambda path: soundfile.write(path, [0.1, np.nan] * 999, 16000, "FLOAT"), "NaN"),
    ],
)
def test_a_bad_file_is_named_in_one_line(tmp_path, make, cause):
    make(tmp_path / "bad.wav")
    result = run(tmp_path / "bad.wav")
    (line,) = result.stderr.splitlines()
    assert result.exit_code == 2 and "bad.wav" in line and cause in line


@pytest.mark.parametrize(
    "options", [("--gap", "-1"), ("--gap", "nan"), ("--gap", "x"), ("--channel", "1")]
)
def test_a_bad_option_gets_one_line(options):
    result = run(CALL, *options)
    assert result.exit_code == 2 and len(result.stderr.splitlines()) == 1


def test_a_pause_of_exactly_the_gap_starts_a_turn():
    assert group_segments([(0, 1), (1.5, 2), (2.25, 3)], 0.5) == [(0, 1), (1.5, 3)]


def test_a_real_phone_call_is_split_and_plotted(real_data, tmp_path):
    folder, name = real_data / "harper-valley", "0002f70f7386445b"
    result = run(folder / f"audio/caller/{name}.wav", "--json", "--plot", tmp_path / "a.png")
    turns = [voicekit.Segment(*turn.values()) for turn in json.loads(result.stdout)["turns"]]
    for said in json.loads((folder / f"transcript/{name}.json").read_text()):
        if said["speaker_role"] == "caller" and "[" not in said["human_transcript"]:
            span = (said["start_ms"] / 1000, (said["start_ms"] + said["duration_ms"]) / 1000)
            assert any(turn.overlaps(span) for turn in turns), said["human_transcript"]
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
