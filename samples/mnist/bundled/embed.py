"""Usage: embed OUTPUT FILE... Writes each file's name and bytes as a C++ initializer."""

import sys
from pathlib import Path

BYTES_PER_LINE = 64


def initializer(path: Path) -> str:
    """Uses string literals, which compile many times faster than lists of numbers."""
    data = path.read_bytes()
    chunks = (data[i : i + BYTES_PER_LINE] for i in range(0, len(data), BYTES_PER_LINE))
    lines = "".join('"\\x' + chunk.hex(" ").replace(" ", "\\x") + '"\n' for chunk in chunks)
    return f'{{"{path.name}", {{""\n{lines}, {len(data)}}}}},\n'


if __name__ == "__main__":
    output, *files = map(Path, sys.argv[1:])
    output.write_text("".join(map(initializer, files)), encoding="utf-8")
