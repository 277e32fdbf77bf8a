"""Usage: generate.py LISTING SOURCE_JAR GLUE_CC

Derives the classes of the Java package ferrule, and their JNI glue, from the API listing.
"""

import sys
import zipfile
from pathlib import Path

from tools.api_listing.declaration import parse_listing
from tools.java_bindings.api import Api, Unbindable
from tools.java_bindings.glue import glue_source
from tools.java_bindings.java_types import java_sources


def main(listing: Path, source_jar: Path, glue: Path) -> None:
    try:
        api = Api(parse_listing(listing.read_text(encoding="utf-8")))
        sources = java_sources(api)
        glue.write_text(glue_source(api), encoding="utf-8")
    except Unbindable as error:
        sys.exit(f"{listing}: {error}")
    with zipfile.ZipFile(source_jar, "w") as archive:
        for path, source in sorted(sources.items()):
            # A bare ZipInfo has a fixed date, which keeps the build repeatable.
            archive.writestr(zipfile.ZipInfo(path), source)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
