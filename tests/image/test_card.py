"""The image's torch and llama.cpp serve the card that --arch names, or without one, some card."""

import pytest

from gpubox.inspection import faults, fit
from gpubox.inspection.programs import LLAMA, TORCH
from gpubox.model.findings import errors


@pytest.mark.any_card
def test_card(survey, settings, gpu_backend, saw):
    programs = settings.stack.programs(survey) if settings.stack else survey.programs
    damaged = [fit.damaged(binary) for program in programs for binary in program.members if binary.damage]
    assert not damaged, str(damaged[0])
    clashes = [found for program in programs if program.name == TORCH for found in faults.nvml_clash(survey, program)]
    assert not clashes, str(clashes[0])
    notes = faults.second_runtime(survey)
    notes += [found for program in programs if program.name == LLAMA for found in faults.native_cpu_code(program)]

    def judge(gpu, judged):
        return [finding for program in judged for finding in fit.judge_program(program, gpu)]

    if gpu := settings.asked.gpu:
        assert programs, "the image has no library of torch or llama.cpp"
        findings = judge(gpu, programs)
        assert not errors(findings), f"{gpu.arch} is not served: {' '.join(map(str, errors(findings)[:3]))}"
        detail, notes = f"{gpu.arch} is served", findings + notes
    elif gpu_backend:
        for_gpu = [program for program in programs if program.routes]
        verdicts = {gpu: errors(judge(gpu, for_gpu)) for gpu in fit.known_gpus()}
        served = [gpu.arch for gpu, against in verdicts.items() if not against]
        nearest = min(verdicts, key=lambda gpu: (gpu.backend is not gpu_backend, len(verdicts[gpu])))
        assert served, f"the image serves no card; for {nearest.arch}: {verdicts[nearest][0]}"
        detail = (
            "serves any card with a driver for it" if len(served) == len(verdicts) else f"serves {' '.join(served)}"
        )
        notes += [fit.cpu_build(program) for program in programs if not program.routes]
    else:
        detail = "the image has no GPU code, and serves none"
    saw(". Note: ".join([detail, " ".join(dict.fromkeys(note.message for note in notes))]) if notes else detail)
