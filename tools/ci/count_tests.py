"""Usage: count_tests.py BUILD_EVENTS

Prints how many test cases passed and how many did not, from Bazel's --build_event_json_file.
A skipped case did not pass, and is named on stderr.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote, urlparse
from xml.etree import ElementTree


def reports(events: Path) -> Iterator[Path]:
    for line in events.read_text().splitlines():
        for output in json.loads(line).get("testResult", {}).get("testActionOutput", []):
            if output["name"] == "test.xml":
                yield Path(unquote(urlparse(output["uri"]).path))


def has_passed(case: ElementTree.Element) -> bool:
    for kind in ("failure", "error", "skipped"):
        if case.find(kind) is not None:
            print(f"{kind}: {case.get('classname', '')}.{case.get('name')}", file=sys.stderr)
            return False
    return True


def main(events: Path) -> None:
    cases = [case for xml in reports(events) for case in ElementTree.parse(xml).iter("testcase")]
    passed = sum(map(has_passed, cases))
    print(passed, len(cases) - passed)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
