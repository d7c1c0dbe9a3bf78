"""Sizes and speeds: of one image (measure), and of gpubox itself (benchmark)."""
