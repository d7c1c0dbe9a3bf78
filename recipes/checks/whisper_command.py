"""Transcribe speech with OpenAI's whisper command. Usage: whisper_command.py MODEL

The hub has the weights under transformers' names, so they are first saved under the command's.
"""

import json
import re
import subprocess
import sys
from pathlib import Path

import speech
import torch
from safetensors.torch import load_file

# In this order, since some of the patterns contain later ones.
NAMES = {
    r"^model\.": "",
    r"\.layers\.": ".blocks.",
    r"self_attn_layer_norm": "attn_ln",
    r"encoder_attn_layer_norm": "cross_attn_ln",
    r"final_layer_norm": "mlp_ln",
    r"encoder\.layer_norm": "encoder.ln_post",
    r"decoder\.layer_norm": "decoder.ln",
    r"self_attn": "attn",
    r"encoder_attn": "cross_attn",
    r"q_proj": "query",
    r"k_proj": "key",
    r"v_proj": "value",
    r"out_proj": "out",
    r"fc1": "mlp.0",
    r"fc2": "mlp.2",
    r"embed_tokens": "token_embedding",
    r"embed_positions\.weight": "positional_embedding",
}
SIZES = {
    "n_mels": "num_mel_bins",
    "n_vocab": "vocab_size",
    "n_audio_ctx": "max_source_positions",
    "n_audio_state": "d_model",
    "n_audio_head": "encoder_attention_heads",
    "n_audio_layer": "encoder_layers",
    "n_text_ctx": "max_target_positions",
    "n_text_state": "d_model",
    "n_text_head": "decoder_attention_heads",
    "n_text_layer": "decoder_layers",
}


def renamed(name: str) -> str:
    for pattern, new in NAMES.items():
        name = re.sub(pattern, new, name)
    return name


config = json.loads(Path(sys.argv[1], "config.json").read_text())
weights = {renamed(name): tensor for name, tensor in load_file(f"{sys.argv[1]}/model.safetensors").items()}
torch.save({"dims": {name: config[key] for name, key in SIZES.items()}, "model_state_dict": weights}, "model.pt")

recordings = speech.recordings()
flags = ["--model", "model.pt", "--device", speech.DEVICE, "--language", "en", "--output_format", "txt"]
# Without this, a doubtful sentence is tried again with random choices, and the result differs from run to run.
flags += ["--temperature_increment_on_fallback", "None"]
done = subprocess.run(["whisper", *flags, *recordings], stdout=subprocess.PIPE, text=True)
# The command ends well even where it could not read a file.
texts = [Path(f"{path.stem}.txt") for path in recordings]
if done.returncode or not all(map(Path.exists, texts)):
    sys.exit(" ".join(["whisper wrote no transcript.", *done.stdout.strip().splitlines()[-1:]]))
speech.judge(list(recordings.values()), [path.read_text() for path in texts])
