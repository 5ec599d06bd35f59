"""Continues a text with distilgpt2: python -m examples.gpt2 "The oven was" """

import argparse

import torch
from transformers import AutoTokenizer, GPT2LMHeadModel

from .model import GPT2

parser = argparse.ArgumentParser(prog="python -m examples.gpt2")
parser.add_argument("prompt")
parser.add_argument("--tokens", type=int, default=20, help="how many to add")
parser.add_argument("--model", default="distilbert/distilgpt2", help="a name or a folder")
parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
options = parser.parse_args()

tokenizer = AutoTokenizer.from_pretrained(options.model)
model = GPT2.from_transformers(GPT2LMHeadModel.from_pretrained(options.model)).to(options.device)
ids = torch.tensor([tokenizer.encode(options.prompt or tokenizer.bos_token)], device=options.device)
print(tokenizer.decode(model.generate(ids, options.tokens)[0]))
