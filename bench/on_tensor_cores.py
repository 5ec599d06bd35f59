"""Times the tensor-core examples beside PyTorch and Triton, for on_gpu.py."""

from functools import partial

import torch
from prebuilt import Prebuilt
from stopwatch import DEVICE, ON_GPU, Launch, milliseconds

SIZE, HEADS, FEATURES = (4096, 32, 64) if ON_GPU else (256, 2, 64)

Contenders = dict[str, Launch]

if ON_GPU:
    import triton_tiles


def compare(
    title: str, operations: int, contenders: Contenders, out: torch.Tensor, expected: torch.Tensor
) -> None:
    """Each contender writes or returns `out`. The first is the yardstick."""
    for name, launch in contenders.items():
        out.fill_(torch.nan)
        returned = launch()
        result = returned if isinstance(returned, torch.Tensor) else out
        error = float((result - expected).norm() / expected.norm())
        assert error < 0.01, f"{title}: {name} has a relative error of {error}"
    times = milliseconds(contenders.values())
    print(f"\n| {title} | ms | TFLOP/s | Of PyTorch's speed |\n|---|--:|--:|--:|")
    for name, own in zip(contenders, times, strict=True):
        print(f"| {name} | {own:.3f} | {operations / own / 1e9:.3g} | {times[0] / own:.0%} |")


def matmul() -> None:
    a, b, c = torch.randn(3, SIZE, SIZE, dtype=torch.bfloat16, device=DEVICE)
    contenders: Contenders = {"PyTorch": partial(torch.matmul, a, b, out=c)}
    for stages in 2, 3:
        launch = Prebuilt(f"matmul_{stages}")[(SIZE // 128,) * 2, 128]
        contenders[f"Oven, {stages} stages"] = partial(launch, a, b, c, SIZE, SIZE, SIZE, 1.0)
    if ON_GPU:
        launch = triton_tiles.matmul[lambda tile: (SIZE // tile["N"], SIZE // tile["M"])]
        contenders["Triton"] = partial(launch, a, b, c, SIZE)
    compare(f"matmul, {SIZE}³", 2 * SIZE**3, contenders, c, a.double() @ b.double())


def attention() -> None:
    q, k, v, out = torch.randn(4, 1, HEADS, SIZE, FEATURES, dtype=torch.bfloat16, device=DEVICE)
    fused = partial(torch.nn.functional.scaled_dot_product_attention, is_causal=True)
    contenders: Contenders = {
        "PyTorch": partial(fused, q, k, v),
        "Oven": partial(Prebuilt("attention")[(SIZE // 64, HEADS), 128], q, k, v, out, SIZE),
    }
    if ON_GPU:
        launch = triton_tiles.attention[lambda tile: (SIZE // tile["M"], HEADS)]
        contenders["Triton"] = partial(launch, q, k, v, out, SIZE, FEATURES)
    title, expected = (
        f"attention, {HEADS}×{SIZE}×{FEATURES}",
        fused(q.float(), k.float(), v.float()),
    )
    compare(title, 2 * HEADS * SIZE**2 * FEATURES, contenders, out, expected)
