"""The ResNet sample, as a user runs it, beside NumPy."""

import functools
import http.server
import json
import resource
import shutil
import struct
import subprocess
import tempfile
import threading
import unittest
import zlib
from pathlib import Path

import numpy as np

from tests.samples.resnet import small_network
from tests.samples.resnet.small_network import CLASSES, safetensors

PROGRAM = Path("samples/resnet/ferrule-resnet").resolve()
DROPINS = str(Path("cpu/dropin").resolve())
WEIGHTS = small_network.random_weights()
# With a shorter side of 64 / 0.95, it is cropped and not resized.
SIDE = 64
PIXELS = np.random.default_rng(2).integers(0, 256, (67, 80, 3), np.uint8)
CROPPED = PIXELS[2:66, 8:72]


def png(rgb):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = struct.pack(">4sIIBBxxx", b"IHDR", rgb.shape[1], rgb.shape[0], 8, 2)
    rows = zlib.compress(b"".join(b"\0" + row.tobytes() for row in rgb))
    return b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(b"IDAT" + rows) + chunk(b"IEND")


class ResNetTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.model = self.folder / "hub/maker/model/resolve/main"
        self.model.mkdir(parents=True)
        self.write_weights(safetensors(WEIGHTS))
        self.write_labels([f"class {i}" for i in range(CLASSES)])
        (self.folder / "photo").write_bytes(png(PIXELS))

    def write_weights(self, data):
        (self.model / "model.safetensors").write_bytes(data)

    def write_labels(self, labels):
        (self.model / "config.json").write_text(json.dumps({"id2label": dict(enumerate(labels))}))

    def run_sample(self, *flags, source=None, limit=None, **variables):
        source = source or self.model
        command = [PROGRAM, "photo", "--size", str(SIDE), "--weights", source, "--labels", source]
        settings = {"FERRULE_BACKEND": "cpu", "FERRULE_CPU_THREADS": "2", "FERRULE_CACHE": "cache"}
        return subprocess.run(
            [*command, *flags],
            cwd=self.folder,
            env={"PATH": "/usr/bin:/bin", **settings, **variables},
            preexec_fn=limit and (lambda: resource.setrlimit(resource.RLIMIT_AS, (limit, limit))),
            capture_output=True,
            text=True,
            check=False,
        )

    def expect_logits(self, weights, pixels, *flags, **variables):
        done = self.run_sample("--json", *flags, **variables)
        self.assertEqual(done.returncode, 0, done.stderr)
        expected = small_network.logits(weights, pixels)
        np.testing.assert_allclose(json.loads(done.stdout)["logits"], expected, atol=1e-4)

    def expect_refusal(self, cause, **settings):
        done = self.run_sample(**settings)
        self.assertEqual((done.returncode, done.stdout), (1, ""), done.stderr)
        self.assertIn(cause, done.stderr)

    def test_every_back_end_gives_numpys_logits(self):
        for backend in "cpu", "reference", "cuda":
            for strict in "01":
                variables = {"FERRULE_CPU_STRICT": strict, "FERRULE_CUDA_PATH": DROPINS}
                self.expect_logits(WEIGHTS, CROPPED, "--backend", backend, **variables)

    def test_it_prints_the_five_best_labels_as_plain_text(self):
        self.write_labels([f"\x1b[2Jclass {i}" for i in range(CLASSES)])
        odds = np.exp(small_network.logits(WEIGHTS, CROPPED))
        output = self.run_sample().stdout
        self.assertNotIn("\x1b", output)
        lines = [(line.split("%")[0], line.split()[-1]) for line in output.splitlines()]
        best = np.argsort(-odds)[:5]
        self.assertEqual(lines, [(f"{100 * odds[i] / odds.sum():5.1f}", str(i)) for i in best])

    def test_resizing_keeps_a_ramp_in_its_place(self):
        def ramp(height, width):
            x, y = np.meshgrid((np.arange(width) + 0.5) / width, (np.arange(height) + 0.5) / height)
            return np.stack([240 * x - 0.5, 201 * y - 0.5, 0 * x + 99], 2)

        (self.folder / "photo").write_bytes(png(ramp(201, 240).round().astype(np.uint8)))
        done = self.run_sample("--json")
        expected = small_network.logits(WEIGHTS, ramp(67, 80)[2:66, 8:72])
        # The last row's cubic is cut off by the edge.
        np.testing.assert_allclose(json.loads(done.stdout)["logits"], expected, atol=2e-3)

    def test_half_weights_and_counters(self):
        halves = {name: values.astype(np.float16) for name, values in WEIGHTS.items()}
        self.write_weights(safetensors(halves | {"bn1.num_batches_tracked": np.array(5)}))
        self.expect_logits(halves, CROPPED)
        tops = {name: values.view(np.uint32) >> 16 for name, values in WEIGHTS.items()}
        self.write_weights(safetensors({name: v.astype(np.uint16) for name, v in tops.items()}))
        self.expect_logits({name: (v << 16).view(np.float32) for name, v in tops.items()}, CROPPED)

    def test_damaged_weights_name_their_fault(self):
        whole = safetensors(WEIGHTS)

        def changed(**fields):
            return safetensors(WEIGHTS, lambda header: header["fc.bias"].update(fields))

        def repeating(header):
            header.update({f"copy{i}": header["layer4.0.conv2.weight"] for i in range(99)})

        for data, cause in [
            (b"", "not a safetensors file"),
            (b"PK\3\4" + bytes(99), "not a safetensors file"),
            (b"version https://git-lfs.example/spec/v1\n", "Git LFS pointer"),
            (whole[:99], "cut short"),
            (whole[:-1], "cut short"),
            (struct.pack("<Q", 2**63) + whole[8:], "limit of 1 MiB"),
            (struct.pack("<Q", 9) + whole[8:], "not valid JSON"),
            (changed(dtype="F64"), '"fc.bias" is not of type'),
            (changed(shape=[2**32, 2**32]), "shape beyond the file"),
            (changed(shape=[CLASSES + 1]), "do not fill"),
            (changed(shape=[-1]), "whole numbers"),
            (changed(data_offsets=[8, 4]), "no start and end"),
            (changed(shape=[CLASSES, 1]), "shape of fc.bias does not fit"),
            (safetensors(WEIGHTS, repeating), "overlaps"),
            (safetensors(WEIGHTS, lambda header: header.pop("bn1.bias")), "no tensor bn1.bias"),
            (safetensors(WEIGHTS | {"layer1.0.conv3.weight": WEIGHTS["fc.bias"]}), "bottleneck"),
            (safetensors(WEIGHTS | {"fc.bias": WEIGHTS["fc.bias"] * np.inf}), "not numbers"),
        ]:
            with self.subTest(cause):
                self.write_weights(data)
                self.expect_refusal(cause)

    def test_a_file_beyond_the_limit_is_refused_in_little_memory(self):
        with (self.model / "model.safetensors").open("r+b") as file:
            file.truncate(8 << 30)
        self.expect_refusal("the limit is 256 MiB", limit=1 << 30)

    def test_names_in_errors_stay_one_line_of_text(self):
        name = "\x1b[2J'\u202e\n套圈"
        for flags in [f"--{name}"], ["--backend", name]:
            done = self.run_sample(*flags)
            self.assertEqual((done.returncode, done.stderr.count("\n")), (2, 2))
            self.assertIn("?[2J'??套圈", done.stderr)
        self.expect_refusal("ferrule-resnet: ?[2J'??套圈: cannot open", source=name)

    def test_too_few_labels(self):
        self.write_labels(["one"])
        self.expect_refusal("names class 1")

    @unittest.skipUnless(shutil.which("curl", path="/usr/bin:/bin"), "there is no curl")
    def test_a_model_is_fetched_by_name_once(self):
        handler = functools.partial(
            http.server.SimpleHTTPRequestHandler, directory=self.folder / "hub"
        )
        with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            hub = {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}"}
            self.expect_refusal("check the model's name", source="maker/absent", **hub)
            self.expect_logits(WEIGHTS, CROPPED, source="maker/model", **hub)
            server.shutdown()
        self.expect_logits(WEIGHTS, CROPPED, source="maker/model", **hub)
        kept = sorted(path.name for path in (self.folder / "cache").rglob("*") if path.is_file())
        self.assertEqual(kept, ["config.json", "model.safetensors"])


if __name__ == "__main__":
    unittest.main()
