"""Compares tacho's reading of line tables with this interpreter's own. Usage: LIBRARY"""

import argparse
import ctypes
import dis
import sys
from pathlib import Path
from types import CodeType


class Bytes(ctypes.Structure):
    _fields_ = [("start", ctypes.c_char_p), ("size", ctypes.c_size_t)]


def compare(code: CodeType) -> int:
    table = getattr(code, "co_linetable", None) or getattr(code, "co_lnotab")
    version, first = sys.version_info.minor, code.co_firstlineno
    starts = dict(dis.findlinestarts(code))
    line = first
    for offset in range(0, len(code.co_code), 2):
        line = line if starts.get(offset) is None else starts[offset]
        found = library.python_line_at(Bytes(table, len(table)), version, first, offset)
        assert found == line, (code, offset, found, line)
    inner = [item for item in code.co_consts if isinstance(item, CodeType)]
    return len(code.co_code) // 2 + sum(map(compare, inner))


library = ctypes.CDLL(sys.argv[1])
far_apart = "def f():\n a = 1" + "\n" * 5000 + " while a: a = (" + "a+" * 150 + "\n" * 300 + "1)"
sources = [Path(argparse.__file__).read_text(encoding="utf-8"), far_apart]
print(sum(compare(compile(source, "source", "exec")) for source in sources))
