"""Load a model in 8 or 4 bits, and ask it a question. Usage: quantized.py MODEL BITS"""

import os
import sys

import bitsandbytes
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, BitsAndBytesConfig

SKIPPED = 77
folder, bits = sys.argv[1], int(sys.argv[2])
device = "cuda" if os.environ["DEVICE"] == "gpu" else "cpu"
if bits == 8 and device == "cuda" and not torch.version.hip and torch.cuda.get_device_capability() < (7, 5):
    print("8-bit models need sm75 or later")
    sys.exit(SKIPPED)

config = BitsAndBytesConfig(load_in_8bit=bits == 8, load_in_4bit=bits == 4, bnb_4bit_quant_type="nf4")
model = AutoModelForCausalLM.from_pretrained(folder, quantization_config=config, device_map=device)
kind = bitsandbytes.nn.Linear8bitLt if bits == 8 else bitsandbytes.nn.Linear4bit
layers = [module for module in model.modules() if isinstance(module, kind)]
if not layers or any(layer.weight.is_floating_point() or layer.weight.device.type != device for layer in layers):
    sys.exit(f"the model is not held in {bits} bits on {device}")

tokenizer = AutoTokenizer.from_pretrained(folder)
messages = [{"role": "user", "content": "What is the capital of France?"}]
prompt = tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_dict=True, return_tensors="pt")
tokens = model.generate(**prompt.to(device), max_new_tokens=8, do_sample=False)
answer = tokenizer.decode(tokens[0, prompt["input_ids"].shape[1] :], skip_special_tokens=True)
if "Paris" not in answer:
    sys.exit(f"in {bits} bits, the answer is wrong: {answer!r}")
print(f"{answer!r}, from {len(layers)} layers in {bits} bits on {device}")
