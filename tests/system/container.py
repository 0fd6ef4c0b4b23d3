"""`python container.py FOLDER COMMAND...` runs a command as a default container on an old kernel
would: as root, with no namespaces or Landlock, a /tmp of its own, and FOLDER at /mnt.
"""

import ctypes
import errno
import os
import platform
import struct
import sys

UNSHARE, CLONE = {"x86_64": (272, 56), "aarch64": (97, 220)}[platform.machine()]
CLONE3, LANDLOCK, NEW_USER = 435, 444, 0x10000000
LOAD, IF_EQUAL, IF_BITS, RETURN = 0x20, 0x15, 0x45, 0x06
MISSING, REFUSED, ALLOWED = 0x50000 | errno.ENOSYS, 0x50000 | errno.EPERM, 0x7FFF0000
FILTER = [
    (LOAD, 0, 0, 0),
    *[(IF_EQUAL, 0, 1, LANDLOCK), (RETURN, 0, 0, MISSING)],
    *[(IF_EQUAL, 0, 1, CLONE3), (RETURN, 0, 0, MISSING)],
    *[(IF_EQUAL, 0, 1, UNSHARE), (RETURN, 0, 0, REFUSED)],
    *[
        (IF_EQUAL, 0, 3, CLONE),
        (LOAD, 0, 0, 16),
        (IF_BITS, 0, 1, NEW_USER),
        (RETURN, 0, 0, REFUSED),
    ],
    (RETURN, 0, 0, ALLOWED),
]
NEW_MOUNTS, BIND, PRIVATE_BELOW = 0x20000, 0x1000, 0x44000

if __name__ == "__main__":
    libc = ctypes.CDLL(None)
    assert libc.unshare(NEW_MOUNTS) == libc.mount(None, b"/", None, PRIVATE_BELOW, None) == 0
    assert libc.mount(sys.argv[1].encode(), b"/mnt", None, BIND, None) == 0
    for shared in filter(
        os.path.isdir, [b"/tmp", b"/var/tmp", b"/dev/shm", b"/dev/mqueue", b"/run/lock"]
    ):
        assert libc.mount(b"tmpfs", shared, b"tmpfs", 0, None) == 0
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in FILTER))
    assert libc.prctl(22, 2, struct.pack("HP", len(FILTER), ctypes.addressof(code)), 0, 0) == 0
    os.chdir("/mnt")
    os.environ.pop("TMPDIR", None)
    os.execvp(sys.argv[2], sys.argv[2:])
