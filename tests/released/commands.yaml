# What followed `python -m` in commit e2cdeae, and a piece of what it printed.
gpubox.doctor.page: "# Troubleshooting"
gpubox.matrix.schema: '"stacks": {'
gpubox.pipeline.workflows: "\njobs:\n"
gpubox.quickstart choose: cpu
gpubox.quickstart way-in cpu: To get into cpu, and then try `chat-gguf` or `debug-pytorch`
gpubox.recipes.schema: '"pip": {'
gpubox.tasks.reference: "--cifar10"
