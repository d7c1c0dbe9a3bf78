# Debian's /etc/profile resets PATH.
export PATH="/opt/gpubox/env/bin:$PATH"
# The home folder is the host's, and its ~/.local may hold another torch.
export PYTHONNOUSERSITE=1
# The user's pyenv puts its shims first. This has them pass on to the image's Python.
export PYENV_VERSION=system
# What this host's card needs. Only an interactive shell hears what is wrong.
case $- in
    *i*) eval "$(/opt/gpubox/find-gpu)" ;;
    *) eval "$(/opt/gpubox/find-gpu 2>/dev/null)" ;;
esac
