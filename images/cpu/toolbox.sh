#!/bin/sh
# Create a Toolbx box from the cpu image, which must be in Podman.
# Usage: toolbox.sh [NAME [IMAGE]]
set -eu

name=${1:-gpubox-cpu}
image=${2:-localhost/gpubox:cpu}

toolbox create --image "$image" "$name"
