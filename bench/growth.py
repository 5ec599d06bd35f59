"""How the time and the memory of `oven` grow with its input, for docs/performance.md."""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from command import RELEASE, seconds_and_bytes

HEAD = "import oven.language as ol\n"
STATEMENTS = (
    "a = a * {k}.5 + x[i + {k}]",
    "b = (b * 31 + {k}) ^ (b >> 3)",
    "y[i + {k} * n] = a + b",
    "a = a if b & {k} else -a",
)
BRANCHES = (
    "if a > {k}:\n    y[i + {k}] = a",
    "a = ol.exp(a) + x[i + {k}]",
    "for j in range(b & 7):\n    a += x[j + {k}]",
    "b = b * 31 + {k}",
)
JUMPS = (
    "a += x[i + {k}]\nif a > {k}.5:\n    break",
    "a += x[i + {k}]\nif a > {k}.5:\n    continue",
)
NESTS = "if x[n + i + {k}] < a:", "for j{k} in range(b & 3):", "while a < x[{k}]:"


def repeated(statements: tuple[str, ...], count: int) -> list[str]:
    return [
        line
        for k in range(count)
        for line in statements[k % len(statements)].format(k=k).split("\n")
    ]


def block(head: str, lines: list[str]) -> list[str]:
    return [head, *("    " + line for line in lines)]


def kernel(lines: list[str], name: str = "k") -> list[str]:
    lines = ["i = ol.get_tid_x()", "a, b = x[i], n", *lines, "y[i] = a + b"]
    return [
        "@ol.kernel(restrict=True)",
        *block(f"def {name}(x: ol.ptr, y: ol.ptr, n: int):", lines),
    ]


def in_a_row(statements: tuple[str, ...], count: int) -> list[str]:
    return kernel(repeated(statements, count))


def jumps(count: int) -> list[str]:
    return kernel(block("while a < n:", repeated(JUMPS, count)))


def nested(depth: int) -> list[str]:
    lines: list[str] = []
    for k in reversed(range(depth)):
        lines = block(NESTS[k % len(NESTS)].format(k=k), [f"a += x[i + {k} * n]", *lines])
    return kernel(lines)


def calls(count: int) -> list[str]:
    helper = block("def f(x, y, n, i, a, b):", [*repeated(BRANCHES, 100), "return a, b"])
    return helper + in_a_row(("a, b = f(x, y, n, i + {k}, a, b)",), count)


def kernels(count: int) -> list[str]:
    lines = repeated(STATEMENTS + BRANCHES, 8)
    return [line for k in range(count) for line in kernel(lines, f"k{k}")]


SOURCES: dict[str, tuple[int, Callable[[int], list[str]]]] = {
    "statements in a row": (1000, partial(in_a_row, STATEMENTS)),
    "statements with branches and loops": (1000, partial(in_a_row, BRANCHES)),
    "multiply-adds": (1000, partial(in_a_row, ("a = a * 1.5 + {k}",))),
    "updates of memory": (300, partial(in_a_row, ("y[i + {k} * n] += a",))),
    "barriers": (300, partial(in_a_row, ("y[i] += a\nol.barrier()",))),
    "block sums": (20, partial(in_a_row, ("a = ol.block_sum(a)",))),
    "early returns": (100, partial(in_a_row, ("a += x[i + {k}]\nif a > {k}.5:\n    return",))),
    "jumps in a loop": (30, jumps),
    "levels of nesting": (9, nested),
    "calls of a long helper": (10, calls),
    "kernels": (100, kernels),
}


def cost(lines: list[str], target: str, runs: int) -> tuple[float, float]:
    """The seconds and the megabytes that it takes to the target's code, in the quickest run."""
    with TemporaryDirectory() as folder:
        source = Path(folder, "source.py")
        source.write_text(HEAD + "\n".join(lines) + "\n")
        command = [str(RELEASE / "oven"), str(source), f"--target={target}", "-o", f"{folder}/code"]
        seconds, size = min(seconds_and_bytes(command) for _ in range(runs))
    return seconds, size / 2**20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="only the inputs whose titles have one of these")
    parser.add_argument("--runs", type=int, default=3, help="of which the quickest is kept")
    options = parser.parse_args()
    heads = "Input | Target | s | MB | Ten times as many: s | MB | Growth in time | In memory"
    print(f"| {heads} | Time over `sm_90`'s |\n|---|---|" + "--:|" * 7)
    for title, (count, make) in SOURCES.items():
        if options.words and not any(word in title for word in options.words):
            continue
        gpu, cpu = (
            [cost(make(size), target, options.runs) for size in (count, 10 * count)]
            for target in ("sm_90", "cpu")
        )
        ratios = ", ".join(f"{own[0] / other[0]:.1f}" for own, other in zip(cpu, gpu, strict=True))
        rows = (f"{count:,} {title} | `sm_90`", gpu, ""), (" | `cpu`", cpu, ratios)
        for start, ((seconds, size), (more_seconds, more_size)), end in rows:
            cells = f"{seconds:.2f} | {size:.0f} | {more_seconds:.2f} | {more_size:.0f}"
            growth = f"{more_seconds / seconds:.1f} | {more_size / size:.1f}"
            print(f"| {start} | {cells} | {growth} | {end} |", flush=True)


if __name__ == "__main__":
    main()
