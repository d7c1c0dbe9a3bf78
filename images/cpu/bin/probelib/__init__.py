"""What the probes share. It depends only on what is in the image, never on gpubox itself."""
