#!/bin/sh
# Create a Toolbx box from the cuda12.8-sm120 image, which must be in Podman.
# Usage: toolbox.sh [NAME [IMAGE]]
set -eu

name=${1:-gpubox-cuda12-8-sm120}
image=${2:-localhost/gpubox:cuda12.8-sm120}

toolbox create --image "$image" "$name"
