"""Holds the descriptions to NVIDIA's headers, of each CUDA major."""

import re
import unittest
from pathlib import Path

from tools.generator.parse import read_library

HEADERS = {
    "runtime/cudart.api": ["cuda_runtime_api.h", "driver_types.h"],
    "cublas/cublas.api": ["cublas_api.h"],
    "cudnn/cudnn.api": ["cudnn_graph.h", "cudnn_ops.h", "cudnn_cnn.h", "cudnn_adv.h"],
}
REPOSITORIES = {13: "ferrule_cuda_headers", 12: "ferrule_cuda12_headers"}
DECORATION = (
    r"\b(extern|__host__|__cudart_builtin__|CUDARTAPI|CUDNNWINAPI|CUBLASWINAPI|CUBLASAPI)\b"
)


def header_text(major, names):
    (folder,) = Path("..").glob(f"*{REPOSITORIES[major]}/include")
    text = "".join((folder / name).read_text() for name in names)
    text = re.sub(r"/\*.*?\*/|//[^\n]*|__dv\(.*?\)", " ", text, flags=re.DOTALL)
    return re.sub(DECORATION, " ", text)


def plain_type(text):
    text = " ".join(re.sub(r"\b(enum|struct)\b", "", text).split())
    text = re.sub(r" \*", "*", text).replace("unsigned int", "unsigned")
    return text if text.endswith("*") else text.removeprefix("const ")


def declared(text, symbol):
    """The return type and the parameters, as the header has them."""
    found = re.search(rf"{symbol}\s*\(([^()]*)\)\s*;", text)
    if not found:
        return None
    returns = re.search(r"((?:const )?\w+\s*\*?)\s*$", text[: found.start()][-200:])[1]
    parameters = []
    for parameter in found[1].split(",") if found[1].strip() != "void" else []:
        c_type, name, array = re.fullmatch(r"(.*?)(\w+)(\[\])?", parameter.strip(), re.S).groups()
        parameters.append((plain_type(c_type + ("*" if array else "")), name))
    return plain_type(returns), parameters


class HeadersTest(unittest.TestCase):
    def each_library(self):
        for description, names in HEADERS.items():
            for major in REPOSITORIES:
                yield major, read_library(Path(description)), header_text(major, names)

    def test_functions_have_the_headers_types_and_names(self):
        for major, library, text in self.each_library():
            self.assertTrue(library.functions)
            for function in library.functions:
                with self.subTest(major=major, function=function.symbol):
                    described = [(p.type, p.name) for p in function.parameters]
                    self.assertEqual(declared(text, function.symbol), (function.returns, described))

    def test_a_symbol_is_renamed_for_cuda12_exactly_where_its_header_does(self):
        for major, library, text in self.each_library():
            for function in library.functions if major == 12 else []:
                renamed = re.search(rf"#\s*define {function.symbol} +(\w+) *\n", text)
                self.assertEqual(function.cuda12_symbol, renamed[1] if renamed else "")


if __name__ == "__main__":
    unittest.main()
