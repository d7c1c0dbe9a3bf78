"""Plain `bench`: gpubox beside an ordinary Dockerfile, and against its own goals."""
