"""The model, whose parameters have the names of those in transformers' `GPT2LMHeadModel`.

PyTorch holds the tensors, follows the gradients and adds the residuals. There is no dropout. Pad
shorter texts on the right, and give the padding the label -100.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from .attention import Attention
from .cross_entropy import IGNORED, CrossEntropy
from .embedding import Embedding
from .gelu import Gelu
from .layer_norm import LayerNorm
from .linear import Linear

# The settings of a `GPT2Config` that the kernels have built in.
ASSUMED = {
    "activation_function": "gelu_new",
    "add_cross_attention": False,
    "scale_attn_by_inverse_layer_idx": False,
    "scale_attn_weights": True,
    "tie_word_embeddings": True,
}


class Output(NamedTuple):
    logits: Tensor
    loss: Tensor | None


class Dense(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(inputs, outputs) * 0.02)
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, x: Tensor) -> Tensor:
        return Linear.apply(x, self.weight, self.bias)


class Norm(nn.LayerNorm):
    def forward(self, x: Tensor) -> Tensor:
        return LayerNorm.apply(x, self.weight, self.bias, self.eps)


class Block(nn.Module):
    def __init__(self, config: Any) -> None:
        super().__init__()
        width, inner = config.n_embd, config.n_inner or 4 * config.n_embd
        self.heads = 3, config.n_head, width // config.n_head
        self.ln_1 = Norm(width, config.layer_norm_epsilon)
        self.attn = nn.ModuleDict(
            {"c_attn": Dense(width, 3 * width), "c_proj": Dense(width, width)}
        )
        self.ln_2 = Norm(width, config.layer_norm_epsilon)
        self.mlp = nn.ModuleDict({"c_fc": Dense(width, inner), "c_proj": Dense(inner, width)})

    def forward(self, x: Tensor, shape: torch.Size) -> Tensor:
        """`x` has a row for each token of a batch of this shape."""
        qkv = self.attn.c_attn(self.ln_1(x)).view(*shape, *self.heads)
        x = x + self.attn.c_proj(Attention.apply(qkv).view(x.shape))
        return x + self.mlp.c_proj(Gelu.apply(self.mlp.c_fc(self.ln_2(x))))


class GPT2(nn.Module):
    def __init__(self, config: Any) -> None:
        """Takes a `transformers.GPT2Config`."""
        super().__init__()
        for name, value in ASSUMED.items():
            if getattr(config, name, value) != value:
                raise ValueError(f"this model needs {name}={value!r}")
        self.wte = nn.Embedding(config.vocab_size, config.n_embd)
        self.wpe = nn.Embedding(config.n_positions, config.n_embd)
        self.h = nn.ModuleList(Block(config) for _ in range(config.n_layer))
        self.ln_f = Norm(config.n_embd, config.layer_norm_epsilon)
        for table in self.wte, self.wpe:
            nn.init.normal_(table.weight, std=0.02)

    @classmethod
    def from_transformers(cls, source: Any) -> "GPT2":
        """A copy of a `GPT2LMHeadModel`, of its type and on its device."""
        with torch.device("meta"):
            model = cls(source.config)
        weights = {name: it.detach().clone() for name, it in source.transformer.named_parameters()}
        model.load_state_dict(weights, assign=True)
        return model

    def features(self, ids: Tensor) -> Tensor:
        if ids.shape[1] > self.wpe.num_embeddings:
            raise ValueError(f"a text may have at most {self.wpe.num_embeddings} tokens")
        x = Embedding.apply(ids, self.wte.weight, self.wpe.weight).flatten(0, 1)
        for block in self.h:
            x = block(x, ids.shape)
        return self.ln_f(x)

    def forward(self, ids: Tensor, labels: Tensor | None = None) -> Output:
        """Both are [texts, length]. Each label is predicted from the ids before it."""
        logits, loss = Linear.apply(self.features(ids), self.wte.weight.T, None), None
        if labels is not None:
            if labels.shape != ids.shape:
                raise ValueError("the labels must have the shape of the ids")
            following = nn.functional.pad(labels[:, 1:], (0, 1), value=IGNORED).flatten()
            loss = CrossEntropy.apply(logits, following).sum() / (following != IGNORED).sum()
        return Output(logits.unflatten(0, ids.shape), loss)

    @torch.no_grad()
    def generate(self, ids: Tensor, count: int) -> Tensor:
        """Adds the likeliest token to each text, so many times."""
        for _ in range(count):
            last = self.features(ids).unflatten(0, ids.shape)[:, -1]
            logits = Linear.apply(last, self.wte.weight.T, None)
            ids = torch.cat([ids, logits.argmax(dim=1, keepdim=True)], dim=1)
        return ids
