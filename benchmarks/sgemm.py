"""Square SGEMM through cublasSgemm_v2, beside OpenBLAS."""

from pathlib import Path

from benchmarks import harness


def main() -> None:
    parser = harness.make_parser("sgemm", rounds=10)
    parser.add_argument("--size", type=harness.positive, default=1024)
    options = parser.parse_args()

    def engine(*library: Path) -> harness.Engine:
        command = [options.program, str(options.size), *library]
        task = f"SGEMM {options.size}, GFLOP/s"
        return lambda threads: {task: float(harness.run(command, threads))}

    openblas = harness.install("openblas") / "lib/libopenblas.so.0"
    harness.compare(options, engine(), engine(openblas), "OpenBLAS")


if __name__ == "__main__":
    main()
