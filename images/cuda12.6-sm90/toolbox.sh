#!/bin/sh
# Create a Toolbx box from the cuda12.6-sm90 image, which must be in Podman.
# Usage: toolbox.sh [NAME [IMAGE]]
set -eu

name=${1:-gpubox-cuda12-6-sm90}
image=${2:-localhost/gpubox:cuda12.6-sm90}

toolbox create --image "$image" "$name"
