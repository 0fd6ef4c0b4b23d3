"""The system calls that learners' code may make. Runs inside the child: standard library only.

No call that starts a program or a process, opens a socket, or reaches another process is listed.
Each name maps to its number on x86-64 and on 64-bit Arm.
"""

import errno
import os
import platform
import signal
import struct

_ALLOWED = {
    "read": (0, 63), "write": (1, 64), "readv": (19, 65), "writev": (20, 66), "pread64": (17, 67),
    "pwrite64": (18, 68), "lseek": (8, 62),
    "close": (3, 57), "stat": (4, None), "lstat": (6, None), "fstat": (5, 80),
    "newfstatat": (262, 79), "statx": (332, 291), "access": (21, None), "faccessat": (269, 48),
    "faccessat2": (439, 439), "readlink": (89, None), "readlinkat": (267, 78),
    "getdents64": (217, 61), "getcwd": (79, 17), "chdir": (80, 49), "mkdir": (83, None),
    "mkdirat": (258, 34), "rmdir": (84, None), "unlink": (87, None), "unlinkat": (263, 35),
    "rename": (82, None), "renameat": (264, 38), "ftruncate": (77, 46), "fsync": (74, 82),
    "dup": (32, 23), "dup2": (33, None), "dup3": (292, 24), "pipe2": (293, 59), "poll": (7, None),
    "ppoll": (271, 73), "select": (23, None), "pselect6": (270, 72), "mmap": (9, 222),
    "munmap": (11, 215), "mremap": (25, 216), "mprotect": (10, 226), "madvise": (28, 233),
    "brk": (12, 214), "futex": (202, 98), "set_robust_list": (273, 99), "rseq": (334, 293),
    "sched_yield": (24, 124), "sched_getaffinity": (204, 123), "getcpu": (309, 168),
    "rt_sigaction": (13, 134), "rt_sigprocmask": (14, 135), "rt_sigreturn": (15, 139),
    "sigaltstack": (131, 132), "restart_syscall": (219, 128), "nanosleep": (35, 101),
    "clock_nanosleep": (230, 115), "clock_gettime": (228, 113), "clock_getres": (229, 114),
    "gettimeofday": (96, 169), "times": (100, 153), "getrusage": (98, 165),
    "getrandom": (318, 278), "uname": (63, 160), "sysinfo": (99, 179), "getpid": (39, 172),
    "getppid": (110, 173), "gettid": (186, 178), "getuid": (102, 174), "geteuid": (107, 175),
    "getgid": (104, 176), "getegid": (108, 177), "umask": (95, 166), "exit": (60, 93),
    "exit_group": (231, 94),
}  # fmt: skip
_IGNORED = {
    "chmod": (90, None), "fchmod": (91, 52), "fchmodat": (268, 53), "utimensat": (280, 88),
}  # fmt: skip
_REFUSED = {
    "socket": (41, 198), "socketpair": (53, 199), "fork": (57, None), "vfork": (58, None),
    "execve": (59, 221),
}  # fmt: skip
_GUARDED = {
    "clone": (56, 220), "kill": (62, 129), "tgkill": (234, 131), "prlimit64": (302, 261),
    "fcntl": (72, 25), "ioctl": (16, 29), "open": (2, None), "openat": (257, 56),
}  # fmt: skip
_SETUP = {
    "prctl": (157, 167), "capset": (126, 91),
}  # fmt: skip

_MACHINES = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}  # column, audit number
_LOAD, _AND, _IF_EQUAL, _IF_BITS, _RETURN = 0x20, 0x54, 0x15, 0x45, 0x06
_ALLOW, _KILL, _ERRNO = 0x7FFF0000, 0x80000000, 0x00050000
_NUMBER, _ARCHITECTURE, _ARGUMENTS = 0, 4, 16  # offsets in struct seccomp_data
_CLONE_THREAD = 0x10000
_DESCRIPTOR_FLAGS = (0, 1, 2, 3, 4, 1030)  # of fcntl: not F_SETOWN, which can signal others
_HARMLESS_IOCTLS = (0x5401, 0x5421, 0x5450, 0x5451)  # TCGETS, FIONBIO, FIONCLEX, FIOCLEX

Instruction = tuple[int, int, int, int]


def setup_call(name: str) -> int:
    """The number of a call that is needed to shut the door, and not allowed afterwards."""
    return _SETUP[name][_MACHINES[platform.machine()][0]]


def program() -> bytes:
    """The seccomp filter for this process, as BPF instructions."""
    column, architecture = _MACHINES[platform.machine()]
    allow, refuse = (_RETURN, 0, 0, _ALLOW), (_RETURN, 0, 0, _ERRNO | errno.EPERM)

    def only_if(argument: int, test: int, *values: int) -> list[Instruction]:
        tests = [(test, len(values) - index, 0, value) for index, value in enumerate(values)]
        return [(_LOAD, 0, 0, _ARGUMENTS + 8 * argument), *tests, refuse, allow]

    def never(argument: int, mask: int, value: int) -> list[Instruction]:
        load = (_LOAD, 0, 0, _ARGUMENTS + 8 * argument)
        return [load, (_AND, 0, 0, mask), (_IF_EQUAL, 0, 1, value), refuse]

    # Before Linux 6.2, Landlock lets a file that is opened only for reading be truncated.
    writing = os.O_TRUNC | os.O_ACCMODE
    guards = {
        "open": [*never(1, writing, os.O_TRUNC), *never(1, writing, writing), allow],
        "openat": [*never(2, writing, os.O_TRUNC), *never(2, writing, writing), allow],
        "clone": only_if(0, _IF_BITS, _CLONE_THREAD),
        "kill": never(1, 0xFF, signal.SIGKILL) + only_if(0, _IF_EQUAL, os.getpid()),
        "tgkill": never(2, 0xFF, signal.SIGKILL) + only_if(0, _IF_EQUAL, os.getpid()),
        "prlimit64": only_if(0, _IF_EQUAL, 0),
        "fcntl": only_if(1, _IF_EQUAL, *_DESCRIPTOR_FLAGS),
        "ioctl": only_if(1, _IF_EQUAL, *_HARMLESS_IOCTLS),
    }
    rules = [
        *((numbers, [allow]) for numbers in _ALLOWED.values()),
        # Landlock doesn't cover modes and times. These report success, so that shutil.copy works.
        *((numbers, [(_RETURN, 0, 0, _ERRNO)]) for numbers in _IGNORED.values()),
        *((numbers, [refuse]) for numbers in _REFUSED.values()),
        *((numbers, guards[name]) for name, numbers in _GUARDED.items()),
    ]
    code = [
        (_LOAD, 0, 0, _ARCHITECTURE),
        (_IF_EQUAL, 1, 0, architecture),
        (_RETURN, 0, 0, _KILL),
        (_LOAD, 0, 0, _NUMBER),
    ]
    for numbers, action in rules:
        if (number := numbers[column]) is not None:
            code += [(_IF_EQUAL, 0, len(action), number), *action]
    code.append((_RETURN, 0, 0, _ERRNO | errno.ENOSYS))  # makes libc fall back to a listed call
    return b"".join(struct.pack("HBBI", *instruction) for instruction in code)
