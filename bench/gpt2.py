"""A training step of examples/gpt2 beside that of transformers' model, for docs/performance.md.

Both have distilgpt2's configuration, the same random weights and no dropout. A step is the forward
and the backward pass, and AdamW's update.
"""

import argparse
import copy
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import torch
from transformers import GPT2Config, GPT2LMHeadModel

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from examples.gpt2 import GPT2  # noqa: E402

# The error that a gradient may have beside f32's, as a share of its norm.
TOLERANCES = {torch.float32: 1e-4, torch.bfloat16: 5e-2}
Step = Callable[[], None]


def gradients(model: torch.nn.Module, ids: torch.Tensor) -> dict[str, torch.Tensor]:
    """They come with the loss."""
    model.zero_grad()
    loss = model(ids, labels=ids).loss
    loss.backward()
    found = {name.removeprefix("transformer."): it.grad for name, it in model.named_parameters()}
    return {"loss": loss.detach(), **found}


def worst_error(found: dict[str, torch.Tensor], wanted: dict[str, torch.Tensor]) -> float:
    errors = [(found[name].float() - it).norm() / it.norm() for name, it in wanted.items()]
    return torch.stack(errors).max().item()


def stepper(model: torch.nn.Module, ids: torch.Tensor) -> Step:
    optimiser = torch.optim.AdamW(model.parameters(), lr=1e-5, fused=True)

    def step() -> None:
        optimiser.zero_grad()
        model(ids, labels=ids).loss.backward()
        optimiser.step()
        if ids.is_cuda:
            torch.cuda.synchronize(ids.device)

    step()
    return step


def milliseconds(step: Step) -> float:
    start = time.perf_counter()
    step()
    return (time.perf_counter() - start) * 1e3


def breakdown(title: str, step: Step, device: torch.device) -> str:
    """On the CPU, the profiler sees a launch only as the time of its layer."""
    with torch.profiler.profile() as profile:
        step()
    rows = [
        (it.self_cpu_time_total if device.type == "cpu" else it.device_time_total, it.count, it.key)
        for it in profile.key_averages()
        if it.device_type.name == device.type.upper() and "#" not in it.key
    ]
    lines = [f"\n| {title} | Calls | ms |", "|---|--:|--:|"]
    for us, calls, name in sorted(rows, reverse=True)[:16]:
        lines.append(f"| `{name[:70]}` | {calls} | {us / 1e3:.2f} |")
    return "\n".join([*lines, f"| all | | {sum(row[0] for row in rows) / 1e3:.2f} |"])


def has_quick_bf16() -> bool:
    """Without oneDNN and the processor's units for them, PyTorch's `bf16` products take minutes."""
    has_units = "avx512_bf16" in Path("/proc/cpuinfo").read_text()
    return has_units and bool(torch.backends.mkldnn.is_available())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", nargs="?", default="cpu", type=torch.device)
    parser.add_argument("--batch", nargs=2, type=int, metavar=("TEXTS", "LENGTH"))
    parser.add_argument("--kernels", action="store_true", help="also give each kernel's time")
    options = parser.parse_args()
    device, is_cpu = options.device, options.device.type == "cpu"
    texts, length = options.batch or ((2, 128) if is_cpu else (16, 1024))

    torch.manual_seed(0)
    config = GPT2Config(n_layer=6, attn_pdrop=0, embd_pdrop=0, resid_pdrop=0, use_cache=False)
    with device:
        original = GPT2LMHeadModel(config)
        ids = torch.randint(config.vocab_size, (texts, length))
    wanted, tables, faults = gradients(original, ids), [], []

    print("| Step, ms | Tokens | Oven | PyTorch | PyTorch / Oven | Error: Oven | PyTorch |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name, dtype in ("f32", torch.float32), ("bf16", torch.bfloat16):
        theirs = copy.deepcopy(original).to(dtype)
        models = {"Oven": GPT2.from_transformers(theirs), "PyTorch": theirs}
        if is_cpu and dtype == torch.bfloat16 and not has_quick_bf16():
            del models["PyTorch"]
        errors = [worst_error(gradients(model, ids), wanted) for model in models.values()]
        if not errors[0] <= TOLERANCES[dtype]:
            faults.append(f"in {name}, a gradient is off by {errors[0]:.1e} of its norm")
        steps = {who: stepper(model, ids) for who, model in models.items()}
        turns = [[milliseconds(it) for it in steps.values()] for _ in range(3 if is_cpu else 5)]
        ours, *peer = map(median, zip(*turns, strict=True))
        cells = [f"{peer[0]:.1f}", f"{peer[0] / ours:.2f}"] if peer else ["", ""]
        cells += [f"{errors[0]:.1e}", f"{errors[1]:.1e}" if peer else ""]
        print(f"| {name} | {texts} x {length} | {ours:.1f} |", " | ".join(cells), "|", flush=True)
        if options.kernels:
            tables += [breakdown(f"{who}, {name}", step, device) for who, step in steps.items()]
    print(*tables, sep="\n")
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
