#!/opt/gpubox/env/bin/python -I
"""Stands in for all four probes, to give the GPU suite something to judge. It computes nothing."""

import json
import os
import sys

on_gpu = "gpu" in sys.argv
faulty = on_gpu and "FAULTY_GPU" in os.environ
result = {
    "ok": True,
    "checks": [{"status": "passed"}],
    "devices": [{"name": "a stand-in", "gpu": on_gpu and not faulty}] * (2 if "TWO_GPUS" in os.environ else 1),
    "gpus": (["a stand-in"] if on_gpu else []),
    "layers_offloaded": 30 if faulty and "chat" in sys.argv[0] else 31 * on_gpu,
    "layers_total": 31,
    "tokens_per_second": 1,
    "next_token_odds": {"7": 0.5, "8": 0.4} if faulty else {"7": 0.9 - 0.03 * on_gpu, "9": 0.04},
    "accuracy": 0.3 if faulty else 0.5 - 0.02 * on_gpu,
    "train_images": 1,
    "answer": "Paris",
}
print(json.dumps(result))
