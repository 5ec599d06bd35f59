"""examples/gpt2 beside transformers' own model."""

import copy
import re
import subprocess
import sys

import oven
import pytest
import torch
from examples.gpt2 import GPT2, linear
from torch.testing import assert_close
from transformers import AutoTokenizer, GPT2Config, GPT2LMHeadModel

from .gpu_variants import code_for, simulate

slow = pytest.mark.slow
TYPES = pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=["f32", "bf16"])
# The error that a result may have, as a share of its norm.
TOLERANCES = {torch.float32: 1e-4, torch.bfloat16: 4e-2}
DISTILGPT2 = "distilbert/distilgpt2"


def random_model(n_embd=48, n_head=3, n_layer=2, vocab_size=1031):
    """Its biases and gains are random too, and its weights large enough to make attention sharp."""
    torch.manual_seed(0)
    sizes = dict(n_embd=n_embd, n_head=n_head, n_layer=n_layer, vocab_size=vocab_size)
    model = GPT2LMHeadModel(GPT2Config(**sizes, n_positions=200, bos_token_id=0, eos_token_id=0))
    for parameter in model.parameters():
        parameter.data += torch.randn_like(parameter) * model.config.n_embd**-0.5
    return model.eval()


def ragged_batch(model, *lengths):
    ids = torch.randint(model.config.vocab_size, (len(lengths), max(lengths)))
    labels = ids.masked_fill(torch.arange(max(lengths)) >= torch.tensor(lengths)[:, None], -100)
    return ids.to(model.device), labels.to(model.device)


def results(model, ids, labels):
    model.zero_grad()
    output = model(ids, labels=labels)
    output.loss.backward()
    named = {re.sub(r"^(transformer|_orig_mod)\.", "", k): v for k, v in model.named_parameters()}
    return {"logits": output.logits, "loss": output.loss} | {k: v.grad for k, v in named.items()}


def unrounded_loss(logits, labels, **_):
    """That of transformers rounds the logits to f32."""
    return torch.nn.functional.cross_entropy(logits[:, :-1].flatten(0, 1), labels[:, 1:].flatten())


def assert_same_results(theirs, batch, dtype=torch.float32, prepare=lambda model: model):
    """The reference computes in f64, on the same weights."""
    theirs = copy.deepcopy(theirs).to(dtype)
    found = results(prepare(GPT2.from_transformers(theirs)), *batch)
    theirs.loss_function = unrounded_loss
    wanted = results(theirs.double(), *batch)
    assert found.keys() == wanted.keys()
    for name, tensor in wanted.items():
        assert found[name].shape == tensor.shape
        assert (found[name].double() - tensor).norm() <= TOLERANCES[dtype] * tensor.norm(), name


def assert_same_training(theirs, batch):
    def losses(model):
        optimiser = torch.optim.AdamW(model.parameters(), lr=1e-4)
        for _ in range(10):
            yield results(model, *batch)["loss"].item()
            optimiser.step()

    found, wanted = list(losses(GPT2.from_transformers(theirs))), list(losses(theirs))
    assert wanted[-1] < wanted[0] - 0.05
    assert_close(found, wanted, rtol=1e-3, atol=1e-3)


def assert_same_text(theirs, ids, count):
    settings = dict(do_sample=False, eos_token_id=None, pad_token_id=0, max_new_tokens=count)
    wanted = theirs.generate(ids, attention_mask=torch.ones_like(ids), **settings)
    assert GPT2.from_transformers(theirs).generate(ids, count).tolist() == wanted.tolist()


@pytest.fixture
def intercept(monkeypatch):
    """Passes the example's launches to `handle(kernel, configure, arguments, grid)`."""

    class Intercepted:
        def __init__(self, kernel, handle):
            self.kernel, self.handle = kernel, handle

        def __getitem__(self, grid):
            return lambda *given: self.handle(self.kernel, lambda it: it[grid], given, grid)

        def over(self, shape, **options):
            def configure(kernel):
                return kernel.over(shape, **options)

            return lambda *given: self.handle(self.kernel, configure, given, None)

    def install(handle):
        for module in [it for name, it in sys.modules.items() if name.startswith("examples.gpt2.")]:
            for name, value in list(vars(module).items()):
                if isinstance(value, oven.Kernel):
                    monkeypatch.setattr(module, name, Intercepted(value, handle))

    return install


def tile_as_on_a_gpu(monkeypatch, is_large):
    monkeypatch.setattr(
        linear, "tile_for", lambda out: linear.GPU_TILES[out.element_size()][is_large]
    )


def test_the_logits_the_loss_and_the_gradients_match(device):
    theirs = random_model().to(device)
    assert_same_results(theirs, ragged_batch(theirs, 131, 70, 2))


def test_training_follows_the_same_losses(device):
    theirs = random_model().to(device)
    assert_same_training(theirs, ragged_batch(theirs, 37, 20))


def test_greedy_text_is_the_same(device):
    theirs = random_model().to(device)
    assert_same_text(theirs, ragged_batch(theirs, 3, 3)[0], 8)


def test_bad_input_is_refused():
    theirs = random_model()
    ours, ids = GPT2.from_transformers(theirs), torch.zeros(1, 4, dtype=torch.int64)
    with pytest.raises(oven.KernelError, match="`tokens` is out of bounds"):
        ours(ids + 1031)
    with pytest.raises(oven.KernelError, match="`logits` is out of bounds"):
        ours(ids, labels=ids - 1)
    with pytest.raises(ValueError, match="shape of the ids"):
        ours(ids, labels=ids[:, 1:])
    with pytest.raises(ValueError, match="at most 200 tokens"):
        ours(ids.repeat(1, 51))
    with pytest.raises(ValueError, match="activation_function"):
        GPT2(GPT2Config(activation_function="relu"))


@slow
@TYPES
def test_the_real_width_and_vocabulary(device, dtype):
    theirs = random_model(n_embd=768, n_head=12, n_layer=1, vocab_size=50257).to(device)
    assert_same_results(theirs, ragged_batch(theirs, 131, 9), dtype)


@slow
@pytest.mark.filterwarnings(
    "ignore::DeprecationWarning", "ignore::FutureWarning", "ignore::UserWarning"
)
@pytest.mark.parametrize("backend", ["aot_eager", "inductor"])
def test_it_compiles_as_one_graph(device, backend):
    torch.compiler.reset()
    theirs = random_model().to(device)
    for lengths in (70, 31), (33, 9, 20):
        assert_same_results(
            theirs,
            ragged_batch(theirs, *lengths),
            prepare=lambda model: torch.compile(model, fullgraph=True, backend=backend),
        )


@slow
@TYPES
def test_every_launch_passes_the_checker(dtype, intercept, monkeypatch):
    def check(kernel, configure, arguments, _):
        configure(kernel.check)(*arguments)
        configure(kernel)(*arguments)

    intercept(check)
    tile_as_on_a_gpu(monkeypatch, is_large=False)
    theirs = random_model(n_layer=1)
    assert_same_results(theirs, ragged_batch(theirs, 131, 70), dtype)


@slow
@TYPES
def test_the_ptx_gives_the_same_results(dtype, intercept, monkeypatch):
    def run(kernel, configure, arguments, grid):
        return simulate(kernel, grid, arguments) if grid else configure(kernel)(*arguments)

    intercept(run)
    tile_as_on_a_gpu(monkeypatch, is_large=True)
    theirs = random_model(n_embd=64, n_head=1, n_layer=1, vocab_size=1031)
    assert_same_results(theirs, ragged_batch(theirs, 135), dtype)


def spills(chip, code, folder):
    if chip == "sm_90":
        command = "ptxas", "--verbose", "--gpu-name=sm_90", "-", "-o", folder / "kernel.cubin"
        pattern = rb"(\d+) bytes (?:stack frame|spill)"
    else:
        command, pattern = ("llvm-readelf", "--notes", "-"), rb"(?:spill_count|private\w+): +(\d+)"
    report = subprocess.check_output(command, input=code, stderr=subprocess.STDOUT)
    return set(map(int, re.findall(pattern, report)))


@slow
@TYPES
@pytest.mark.parametrize("chip", ["sm_90", "gfx942"])
def test_no_kernel_spills(chip, dtype, intercept, monkeypatch, tmp_path):
    """Nothing is run, so the tensors hold no results."""
    codes = {}

    def build(kernel, configure, arguments, _):
        codes[code_for(chip, kernel, configure, arguments)] = kernel.__name__

    intercept(build)
    theirs = random_model(n_embd=768, n_head=12, n_layer=1).to(dtype)
    for is_large in False, True:
        tile_as_on_a_gpu(monkeypatch, is_large)
        results(GPT2.from_transformers(theirs), *ragged_batch(theirs, 70, 70))
    assert len(set(codes.values())) == 13
    assert [name for code, name in codes.items() if spills(chip, code, tmp_path) != {0}] == []
    if chip == "sm_90":
        scalar = {
            name
            for code, name in codes.items()
            if not re.search(rb"ld\.global\S*\.v4|cp\.async\.cg", code)
        }
        assert scalar == {"embed", "embed_backward"}


@slow
def test_distilgpt2(device):
    theirs = GPT2LMHeadModel.from_pretrained(DISTILGPT2).to(device)
    tokenizer = AutoTokenizer.from_pretrained(DISTILGPT2, pad_token="<|endoftext|>")
    texts = (
        "The bread stays in the oven until its crust is brown and it sounds hollow.",
        "It is hot.",
    )
    ids, mask = map(
        tokenizer(texts, padding=True, return_tensors="pt").to(device).get,
        ("input_ids", "attention_mask"),
    )
    batch = ids, ids.masked_fill(mask == 0, -100)
    assert_same_results(theirs, batch)
    assert_same_text(theirs, ids[:1, :6], 20)
    assert_same_training(theirs, batch)
