"""Container images with PyTorch and llama-cpp-python for a GPU, with proof that they work."""

__version__ = "0.1.0"
