"""Usage: clang_tidy.py FILE...

Runs clang-tidy on each file, with the flags that Bazel compiles it with.
"""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# Flags that only GCC knows, and the outputs.
DROPPED = ("-fno-canonical-system-headers", "-frandom-seed=", "-MD", "-W")
DROPPED_WITH_VALUE = ("-MF", "-o", "-c")
# Following calls into templates takes the analyser minutes, and ASan covers that ground.
SHALLOW = ("-Xclang", "-analyzer-config", "-Xclang", "mode=shallow")


def output_of(*command: str) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(done.stderr)
    return done.stdout.strip()


def package_of(file: str) -> str:
    folder = next(parent for parent in Path(file).parents if (parent / "BUILD").exists())
    return f"//{folder}:all" if folder.parts else "//:all"


def compile_commands(files: list[str]) -> dict[str, list[str]]:
    """Also builds the generated headers. A file that is compiled several ways is linted once."""
    packages = " + ".join(sorted({package_of(file) for file in files}))
    targets = output_of("./bazelw", "query", f'kind("cc_.* rule", {packages})').split()
    output_of("./bazelw", "build", "--output_groups=compilation_prerequisites_INTERNAL_", *targets)
    query = f"mnemonic(CppCompile, {' + '.join(targets)})"
    graph = output_of("./bazelw", "aquery", "--output=jsonproto", "--noinclude_artifacts", query)
    commands = [action["arguments"] for action in json.loads(graph).get("actions", [])]
    return {command[command.index("-c") + 1]: command for command in commands}


def clang_flags(command: list[str]) -> list[str]:
    prefix = Path(command[0]).parent.parent
    triple = "x86_64-conda-linux-gnu"
    flags = [
        f"--target={triple}",
        f"--gcc-toolchain={prefix}",
        f"--sysroot={prefix}/{triple}/sysroot",
    ]
    words = iter(command[1:])
    for word in words:
        if word in DROPPED_WITH_VALUE:
            next(words)
        elif not word.startswith(DROPPED):
            flags.append(word)
    return [*flags, "-Wno-ignored-optimization-argument", "-Qunused-arguments", *SHALLOW]


def main(files: list[str]) -> int:
    commands = compile_commands(files)
    root = output_of("./bazelw", "info", "execution_root")
    configuration = f"--config-file={Path('.clang-tidy').resolve()}"

    def is_clean(file: str) -> bool:
        if file not in commands:
            print(f"{file}: no Bazel target compiles it")
            return False
        # The analyser follows every path, and each of GoogleTest's assertions doubles them.
        checks = ["--checks=-clang-analyzer-*"] if file.startswith("tests/") else []
        tidy = ["clang-tidy", "--quiet", configuration, *checks, file, "--"]
        done = subprocess.run(
            tidy + clang_flags(commands[file]),
            cwd=root,
            capture_output=True,
            text=True,
            check=False,
        )
        if done.returncode != 0:
            print(done.stdout or done.stderr, flush=True)
        return done.returncode == 0

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return 0 if all(list(pool.map(is_clean, files))) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
