"""The Javadoc's methods lead to NVIDIA's functions."""

import re
import unittest
from pathlib import Path

PACKAGE = Path("jni/javadoc/ferrule/ferrule")
JCUDAS_OWN = "cublasMigrateComputeType_new"


def methods_of(page):
    """Each method's name, and the functions that its entry links to."""
    details = page.read_text(encoding="utf-8").partition('class="method-details"')[2]
    return [
        (name, re.findall(r'<a href="https://docs\.nvidia\.com/[^"]+">(\w+)</a>', text))
        for name, text in re.findall(r'(?s)class="detail" id="(\w+)\((.*?)</section>', details)
    ]


class LinksTest(unittest.TestCase):
    def test_every_checked_call_has_one_link(self):
        methods = [
            method for page in PACKAGE.glob("calls/*Calls.html") for method in methods_of(page)
        ]
        self.assertGreater(len(methods), 1300)
        self.assertEqual([name for name, links in methods if len(links) != 1], [])
        self.assertIn(("sgemm", ["cublasSgemm"]), methods)

    def test_every_call_in_jcudas_shape_has_one_link(self):
        methods = [
            (name, links)
            for entry in ("JCuda", "JCudaDriver", "JCublas2", "JCudnn", "JNvrtc")
            for name, links in methods_of(next(PACKAGE.glob(f"jcuda/*/{entry}.html")))
            if name.startswith(("cu", "nvrtc")) and name != JCUDAS_OWN
        ]
        self.assertGreater(len(methods), 1000)
        self.assertEqual([name for name, links in methods if len(links) != 1], [])
        self.assertIn(("cudaMalloc", ["cudaMalloc"]), methods)

    def test_every_operation_of_a_handle_links_to_its_library(self):
        for owner in ("Cudnn", "Cublas"):
            methods = methods_of(PACKAGE / f"{owner}.html")
            self.assertGreater(len(methods), 50)
            unlinked = {
                name
                for name, links in methods
                if not any(link.startswith(owner.lower()) for link in links)
            }
            self.assertLessEqual(unlinked, {"get", "release", "toString"})
        self.assertIn(
            ("synchronize", ["cudaStreamSynchronize"]), methods_of(PACKAGE / "Stream.html")
        )

    def test_the_hand_written_methods_have_links(self):
        for owner, method, function in [
            ("Buffer", "allocatePinned", "cudaMallocHost"),
            ("Buffer", "adopt", "cudaFree"),
            ("View", "toHost", "cudaMemcpy"),
            ("Kernel", "launch", "cuLaunchKernel"),
        ]:
            self.assertIn((method, [function]), methods_of(PACKAGE / f"{owner}.html"))


if __name__ == "__main__":
    unittest.main()
