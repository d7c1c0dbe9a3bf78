# The base of a rehearsal of AMD's wheels, and the image in which their stand-ins are made. Nothing here is from AMD.
ARG DEBIAN_13
# The `builder` stage of hip5.7.
ARG DEBIAN_HIP

FROM ${DEBIAN_13} AS base
LABEL io.gpubox.rehearsal=true io.gpubox.stage=rehearsal-base


FROM ${DEBIAN_HIP} AS packer
LABEL io.gpubox.rehearsal=true io.gpubox.stage=rehearsal-packer
RUN --mount=type=secret,id=network --mount=type=secret,id=ca \
    ./online ./apt-install patchelf python3-msgpack python3-zstandard
