"""Lines of generated source."""

import html
import re
from collections.abc import Iterable

from tools.java_bindings.api import camel_case

NOTICE = "// Generated from api.txt. Do not edit."


def block(opening: str, body: Iterable[str], closing: str = "}") -> list[str]:
    return [f"{opening} {{", *(f"  {line}" if line else "" for line in body), closing]


def paragraphs(parts: Iterable[list[str]]) -> list[str]:
    return [line for part in parts if part for line in ["", *part]][1:]


def javadoc(comment: str) -> list[str]:
    escaped = html.escape(comment, quote=False).replace("*/", "*&#47;").replace("@", "&#64;")
    marked = re.sub("`(.+?)`", lambda code: f"<code>{camel_case(code[1])}</code>", escaped)
    return [f"/** {marked} */"] if comment else []
