"""A dozen real calls for the lessons, from the Harper Valley corpus's own repository."""

import tempfile
from pathlib import Path

import httpx
import platformdirs

from voicekit.audio import load
from voicekit.errors import InputError
from voicekit.scoring.formats import harper_valley
from voicekit.scoring.recordings import in_corpus

COMMIT = "0bd721e877c4a85d8c13ff837e68661ea6200a98"
SOURCE = (
    f"https://raw.githubusercontent.com/cricketclub/gridspace-stanford-harper-valley/{COMMIT}/data"
)

# The first twelve by name that played no part in making the policy `best`.
CALL_IDS = (
    "004860b1ab2e4c88",
    "00d676d7058c49bb",
    "00f7dce6fc3849a2",
    "010d38f5ada54e0d",
    "0126ffdce48049a9",
    "0188295665114e74",
    "01cefd6f5c044a6f",
    "020e48edcf0940a4",
    "021cd80ca7cc464b",
    "0224c92b64d144d4",
    "02b03e407894474b",
    "02fd023b18d246d0",
)

_SIDES = ("caller", "agent")
_MAX_FILE_MEGABYTES = 50
_TIMEOUT_S = 30


def default_folder() -> Path:
    """Where `voicekit fetch-calls` puts the calls, and where the lessons look for them."""
    return platformdirs.user_data_path("voicekit") / "harper-valley"


def fetch_call(call_id: str, folder: Path, source: str = SOURCE) -> None:
    """Put one call's audio and transcript in `folder`, unless they are there and sound."""
    try:
        _load(call_id, folder)
    except InputError:
        _download_call(call_id, folder, source)


def _download_call(call_id: str, folder: Path, source: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    names = [harper_valley.audio_path(Path(), call_id, side) for side in _SIDES]
    names.append(harper_valley.transcript_path(Path(), call_id))  # last: it marks a whole call
    with tempfile.TemporaryDirectory(dir=folder, prefix=".") as scratch:
        for name in names:
            _download(f"{source.rstrip('/')}/{name.as_posix()}", scratch / name)
        try:
            _load(call_id, Path(scratch))
        except InputError as error:
            cause = str(error).replace(scratch, source.rstrip("/"))
            raise InputError(f"the download is not a call: {cause}") from error
        (folder / "CREDIT.txt").write_text(harper_valley.CREDIT + "\n", encoding="utf-8")
        for name in names:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (scratch / name).replace(folder / name)


def _load(call_id: str, folder: Path) -> None:
    in_corpus(folder, call_id).truth()
    for side in _SIDES:
        load(harper_valley.audio_path(folder, call_id, side))


def _download(url: str, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with (
            httpx.stream("GET", url, follow_redirects=True, timeout=_TIMEOUT_S) as response,
            path.open("wb") as file,
        ):
            if not response.is_success:
                raise InputError(f"{url}: the server answered {response.status_code}")
            for block in response.iter_bytes():
                file.write(block)
                if file.tell() > _MAX_FILE_MEGABYTES * 1e6:
                    raise InputError(f"{url}: over {_MAX_FILE_MEGABYTES} MB, too large for a call")
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise InputError(f"{url}: could not be downloaded ({error}); run this again") from error
