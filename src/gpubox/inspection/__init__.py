"""Reading the GPU code in files and images, and judging what it runs on. Nothing that is read is run."""
