# llama-cpp-python. Source: its source packages.
default: "0.3.38"
# The first release whose llama.cpp knows the test model's tokenizer, `smollm`.
reads_test_model_from: "0.2.83"
# The first release known to have GGML_BACKEND_DIR, without which it cannot find dynamic backends.
dynamic_backends_from: "0.3.15"
# The first release in which each backend is a library of its own, and devices can be listed.
backend_files_from: "0.3.2"
