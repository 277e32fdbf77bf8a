"""Usage: link_javadoc.py OUT_SRCJAR SOURCE...

Copies hand-written Java for the Javadoc, and makes each `{@code cudaName}` a link.
"""

import re
import sys
import zipfile
from pathlib import Path

from tools.reference.links import link_to


def main(out: str, *sources: str) -> None:
    with zipfile.ZipFile(out, "w") as archive:
        for source in sources:
            text = Path(source).read_text(encoding="utf-8")
            linked = re.sub(r"\{@code\s[\s*]*(cuda[A-Z]\w+)\}", lambda name: link_to(name[1]), text)
            archive.writestr(zipfile.ZipInfo(source.rpartition("/java/")[2]), linked)


if __name__ == "__main__":
    main(*sys.argv[1:])
