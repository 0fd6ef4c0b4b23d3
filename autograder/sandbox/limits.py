"""What learners' code may use. docs/sandbox.md states the same figures."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    # Seconds are the child's CPU time plus the time it sleeps, never time queueing for a core.
    call_seconds: float = 10
    check_seconds: float = 30
    repeat_offence_seconds: float = 2  # per call, for an answer that has already run out of time
    start_seconds: float = 60  # for the library to load, perhaps from a slow disk
    memory_bytes: int = 2 * 2**30
    file_bytes: int = 32 * 2**20
    scratch_bytes: int = 256 * 2**20
    scratch_files: int = 4000
    threads: int = 128
    output_characters: int = 20_000_000
    reply_bytes: int = 64 * 2**20
