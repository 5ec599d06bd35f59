"""How the time and the memory of `oven` grow with its input, for docs/performance.md."""

from collections.abc import Callable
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
    "if a > {k}:\n        y[i + {k}] = a",
    "a = ol.exp(a) + x[i + {k}]",
    "for j in range(b & 7):\n        a += x[j + {k}]",
    "b = b * 31 + {k}",
)


def kernel(name: str, statements: tuple[str, ...], count: int) -> str:
    body = [statements[k % len(statements)].format(k=k) for k in range(count)]
    lines = [f"def {name}(x: ol.ptr, y: ol.ptr, n: int):", "i = ol.get_tid_x()", "a, b = x[i], n"]
    return "\n@ol.kernel(restrict=True)\n" + "\n    ".join([*lines, *body, "y[i] = a + b\n"])


def kernels(count: int) -> str:
    return "".join(kernel(f"k{k}", STATEMENTS + BRANCHES, 8) for k in range(count))


SOURCES: dict[str, tuple[int, Callable[[int], str]]] = {
    "statements in a row": (1000, lambda count: kernel("k", STATEMENTS, count)),
    "statements with branches and loops": (1000, lambda count: kernel("k", BRANCHES, count)),
    "kernels": (100, kernels),
}


def cost(text: str) -> tuple[float, float]:
    """The seconds and the megabytes that it takes to PTX, in the quickest of three runs."""
    with TemporaryDirectory() as folder:
        source = Path(folder, "source.py")
        source.write_text(HEAD + text)
        command = [str(RELEASE / "oven"), str(source), "--target=sm_90"]
        seconds, size = min(seconds_and_bytes(command) for _ in range(3))
    return seconds, size / 2**20


if __name__ == "__main__":
    print("| Input | s | MB | Ten times as many: s | MB | Growth in time | In memory |")
    print("|---|" + "--:|" * 6)
    for title, (count, make) in SOURCES.items():
        (seconds, size), (more_seconds, more_size) = cost(make(count)), cost(make(10 * count))
        cells = f"{seconds:.2f} | {size:.0f} | {more_seconds:.2f} | {more_size:.0f}"
        growth = f"{more_seconds / seconds:.1f} | {more_size / size:.1f}"
        print(f"| {count:,} {title} | {cells} | {growth} |", flush=True)
