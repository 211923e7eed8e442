"""Writes squares-idx3-ubyte.gz: 5 x 7 x 9 bytes, of which number i is i² mod 23, times 11."""

import gzip
import struct
from pathlib import Path

with gzip.GzipFile(Path(__file__).parent / "squares-idx3-ubyte.gz", "wb", mtime=0) as file:
    file.write(b"\0\0\x08\x03" + struct.pack(">III", 5, 7, 9) + bytes(i * i % 23 * 11 for i in range(5 * 7 * 9)))
