"""One short call, as each recogniser, subtitler and Praat would save it."""

import json

import pytest
from praatio import textgrid

from voicekit import InputError
from voicekit.scoring import find_recordings, read_calls, read_labels

LINES = [
    (0.5, 1.5, "agent", "Hello, how?"),
    (2.0, 3.0, "caller", "Café one"),
    (3.5, 4.5, "caller", "and two."),
    (5.0, 8.0, "agent", "Which size?"),
    (6.0, 6.4, "caller", "Mm-hmm."),
    (9.0, 9.5, "caller", "Large."),
]
WORDS = [
    (start + (end - start) * n / len(said), start + (end - start) * (n + 1) / len(said), who, word)
    for start, end, who, text in LINES
    for said in [text.split()]
    for n, word in enumerate(said)
]
SIDES = ("caller", "agent")


def of(side, rows=WORDS):
    return [row for row in rows if side in (row[2], None)]


def deepgram(*sides):
    def word(start, end, who, text):
        times = {"start": start, "end": end, "speaker": int(who == "caller")}
        return {"word": text.lower().strip(".,?"), "punctuated_word": text, **times}

    channels = [{"alternatives": [{"words": [word(*it) for it in of(side)]}]} for side in sides]
    return json.dumps({"metadata": {"channels": len(sides)}, "results": {"channels": channels}})


def assemblyai(key, names):
    words = [
        {"text": text, "start": round(a * 1000), "end": round(b * 1000), key: names[who == "agent"]}
        for a, b, who, text in WORDS
    ]
    return json.dumps({"status": "completed", "error": None, "words": words, "utterances": None})


def whisper(side, shape):
    words = [{"word": f" {text}", "start": a, "end": b} for a, b, _, text in of(side)]
    segments = [{"start": a, "end": b, "text": f" {text}"} for a, b, _, text in of(side, LINES)]
    for segment in segments if shape == "program" else ():
        segment["words"] = [it for it in words if segment["start"] <= it["start"] < segment["end"]]
    return json.dumps({"segments": segments} | ({"words": words} if shape == "service" else {}))


def cues(form, mark=",", side=None):
    def time(seconds):
        return f"00:00:{seconds:06.3f}".replace(".", mark)

    return "".join(
        f"{n}\n{time(a)} --> {time(b)}\n{form.format(who=who, text=text)}\n\n"
        for n, (a, b, who, text) in enumerate(of(side, LINES), 1)
    )


def check(truth):
    assert truth.turns == ((2.0, 4.5), (9.0, 9.5))
    assert " ".join(word.text for word in truth.words) == "Café one and two. Mm-hmm. Large."
    assert [line.text for line in truth.agent] == ["Hello, how?", "Which size?"]
    assert truth.backchannels == ((6.0, 6.4, "Mm-hmm."),)


@pytest.mark.parametrize(
    ("files", "options"),
    [
        ({"a.json": deepgram(*SIDES)}, {}),
        ({"a.json": deepgram("agent", "caller")}, {"channel": 1}),
        ({"a.json": deepgram(None)}, {"caller": "1"}),
        ({"a.json": assemblyai("channel", "12")}, {}),
        ({"a.json": assemblyai("speaker", "BA")}, {"caller": "B"}),
        ({f"a-{side}.json": whisper(side, "program") for side in SIDES}, {}),
        ({f"{side}/a.json": whisper(side, "service") for side in SIDES}, {}),
        ({f"a/{side}.json": whisper(side, "segments") for side in SIDES}, {}),
        ({"a.srt": cues("{who}: <i>{text}</i>")}, {}),
        ({"a.SRT": "\ufeff\n" + cues("[{who}]:\n{text}").replace("\n", "\r\n")}, {}),
        ({f"{side}_a.srt": cues("{text}", side=side) for side in SIDES}, {}),
        ({"a.vtt": "WEBVTT\n\nNOTE Tuesday\n\n" + cues("<v {who}>{text}</v>", ".")}, {}),
        ({"a.txt": "".join("{}\t{}\t{}: {}\n".format(*line) for line in LINES)}, {}),
    ],
)
def test_every_format_gives_the_same_call(tmp_path, files, options):
    for name, text in (files | {"notes.json": '{"owner": "Ann"}', "notes.txt": "May"}).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(text.encode())
    [call] = read_calls(tmp_path, **options)
    assert (call.id, call.has_audio) == ("a", False)
    check(call.truth)


@pytest.mark.parametrize("layout", ["long_textgrid", "short_textgrid"])
def test_a_textgrid_with_words_phones_and_notes_in_utf_16(tmp_path, layout):
    tiers = {side: of(side, LINES) for side in SIDES}
    tiers |= {"caller - words": of("caller"), "caller - phones": [(2, 2.1, "K")]}
    grid, path = textgrid.Textgrid(), tmp_path / "a.TextGrid"
    for name, rows in (tiers | {"notes": [(3.1, 3.4, "a door")]}).items():
        grid.addTier(textgrid.IntervalTier(name, [(*row[:2], row[-1]) for row in rows], 0, 10))
    grid.save(str(path), layout, includeBlankSpaces=True)
    path.write_text(path.read_text("utf-8"), "utf-16")
    check(read_labels(path))


def test_a_consultations_two_textgrids_are_one_call(real_data):
    [call] = read_calls(real_data / "textgrid")
    assert call.truth.turns[0] == pytest.approx((3.451, 5.422), abs=0.001)
    assert [word.text for word in call.truth.words[:3]] == ["Hello.", "Can", "you"]
    assert not any("<" in it.text for it in (*call.truth.words, *call.truth.agent))


def test_words_that_name_nobody_go_to_the_side_that_was_speaking(tmp_path):
    (tmp_path / "a.json").write_text(whisper(None, "service"))
    speech = [(2.0, 4.5), (9.0, 9.5)], [(0.5, 1.5), (5.0, 8.0)]
    own, _ = find_recordings(tmp_path)[0].words(speech=speech)
    assert [word.text for word in own] == ["Café", "one", "and", "two.", "Large."]


def test_a_transcript_of_the_caller_alone_is_parted_at_long_silences(tmp_path):
    (tmp_path / "a.srt").write_text(cues("{text}", side="caller"), "utf-8")
    assert read_labels(tmp_path / "a.srt").turns == ((2.0, 6.4), (9.0, 9.5))


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.json", deepgram(None), "which of speaker 0, speaker 1 is the caller"),
        ("a.json", '{"status": "error", "error": "no audio"}', "AssemblyAI gave an error"),
        ("a.json", '{"results": {"transcripts": []}}', "as Deepgram writes it"),
        ("a.json", '{"segments": [{"start": 2, "end": 1, "text": "a"}]}', "before its start"),
        ("a.srt", cues("{text}").replace("03,500 -->", "3.5 ->"), "1 of its cues"),
        ("a.vtt", "Hello", "not SRT or WebVTT"),
        ("a.TextGrid", "ooBinaryFile", "not a TextGrid"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_transcript_names_the_file_and_the_cause(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text, "utf-8")
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        read_labels(tmp_path / name)
