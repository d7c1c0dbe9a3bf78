import pytest

from gpubox.build.log import build_log

NOISE = [f"[{n}/900] Building CXX object error.cpp.o -Werror" for n in range(100)]


@pytest.mark.parametrize(
    ("cause", "code"),
    [
        ("ggml-cuda.cu:102:10: fatal error: nvml.h: No such file or directory", 1),
        ("ERROR: THESE PACKAGES DO NOT MATCH THE HASHES FROM THE REQUIREMENTS FILE.", 1),
        ("#12 3.141 tar: x.so: Cannot write: No space left on device", 3),
        ("  Temporary failure resolving 'mirror.example'", 3),
    ],
)
def test_a_failure_shows_its_cause_and_keeps_the_whole_log(cause, code):
    with build_log("cpu") as log:
        for line in [*NOISE, cause, *NOISE[:20], "Error: building at STEP"]:
            log.line(line)
        error = log.failure("The build")
    assert error.exit_code == code
    assert cause[-30:] in error.message
    assert len(error.message.splitlines()) < 8
    assert str(log.path) in error.remedy
    assert len(log.path.read_text().splitlines()) == 122


def test_a_cmake_error_comes_with_the_message_below_it():
    cmake = ["  CMake Error at Compiler.cmake:217 (message):", "    The ROCm root directory:", "", "     /usr/local"]
    with build_log("cpu") as log:
        for line in [*NOISE, *cmake, *NOISE[:20]]:
            log.line(line)
        assert "The ROCm root directory:\n  /usr/local" in log.failure("The compile").message
