"""Running each probe on a device, and judging what it reports."""

import pytest

QUESTION, ANSWER = "What is the capital of France?", "paris"
# Training takes another path after the first rounding, and ends within a few points.
ACCURACY_TOLERANCE = 0.10
# The share of probability that may move between next tokens. Backends round Q8_0 products differently.
ODDS_TOLERANCE = 0.15


def pytorch(box, device):
    report = box.probe("debug-pytorch", device)
    passed = [check for check in report["checks"] if check["status"] == "passed"]
    assert passed, "debug-pytorch compared nothing"
    reasons = {check["detail"] for check in report["checks"] if check["status"] == "skipped"}
    detail = f"{len(passed)} of {len(report['checks'])} calculations agree with the fp64 reference"
    detail += "".join(f"; all-reduce: {check['detail']}" for check in passed if check.get("operation") == "all-reduce")
    return report, "; skipped: ".join([detail, *sorted(reasons)])


def llama(box, device):
    report = box.probe("debug-llama", device, "--model", box.settings.model)
    return report, f"{report['tokens_per_second']} tokens/s"


def train(box, device, generated):
    settings = box.settings
    if not generated and not settings.cifar10:
        pytest.skip(settings.why_no_cifar10)
    report = box.probe("train-cifar10", device, *(["--generated"] if generated else ["--data", settings.cifar10]))
    data = "generated patterns, not CIFAR-10" if generated else "CIFAR-10 images"
    return report, f"{report['accuracy']:.1%} held-out accuracy, after {report['train_images']} {data}"


def chat(box, device):
    report = box.probe("chat-gguf", device, "--model", box.settings.model, "--max-tokens", "256", QUESTION)
    answer = report["answer"].strip()
    assert ANSWER in answer.lower(), f"a wrong answer to {QUESTION!r}: {answer[:200]!r}"
    return report, repr(answer[:100])


def check_all_offloaded(report, onto="gpus"):
    offloaded, total = report["layers_offloaded"], report["layers_total"]
    assert report[onto] and 0 < offloaded == total, f"only {offloaded} of {total} layers are on the GPU"


def check_same_odds(on_gpu, on_cpu):
    first, second = on_gpu["next_token_odds"], on_cpu["next_token_odds"]
    moved = sum(abs(first.get(token, 0) - second.get(token, 0)) for token in first | second) / 2
    assert first.keys() & second.keys() and moved <= ODDS_TOLERANCE, (
        f"the GPU and the CPU disagree on the next token: {moved:.0%} of the probability moves"
    )


def check_same_accuracy(on_gpu, on_cpu):
    assert on_gpu["gpus"], "the training ran on the CPU"
    first, second = on_gpu["accuracy"], on_cpu["accuracy"]
    assert abs(first - second) <= ACCURACY_TOLERANCE, f"accuracy is {first:.1%} on the GPU and {second:.1%} on the CPU"
