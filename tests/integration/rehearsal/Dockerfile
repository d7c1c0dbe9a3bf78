# Stand-ins for the base and the builder image of a rocm stack. Nothing here comes from AMD or PyTorch.
ARG DEBIAN_13
# The `builder` stage of hip5.7.
ARG DEBIAN_HIP

FROM ${DEBIAN_13} AS base
LABEL io.gpubox.rehearsal=true io.gpubox.stage=rehearsal-base


FROM ${DEBIAN_HIP} AS builder
LABEL io.gpubox.rehearsal=true io.gpubox.stage=rehearsal-builder
RUN --mount=type=secret,id=network --mount=type=secret,id=ca ./online ./apt-install patchelf
WORKDIR /
# clang knows HIP's root by share/hip, and CMake looks for HIP's packages below that root.
RUN rm -r /opt/gpubox \
    && mkdir -p /opt/rocm/lib/rocblas /opt/rocm/include /opt/rocm/share /opt/rocm/bin \
    && ln -s /usr/lib/llvm-17 /opt/rocm/llvm \
    && ln -s /usr/share/hip /opt/rocm/share/ \
    && ln -s /usr/bin/hipcc* /usr/bin/hipconfig* /opt/rocm/bin/ \
    && cd /usr/lib/x86_64-linux-gnu \
    && ln -s "$PWD" /opt/rocm/lib/ \
    && ln -s "$PWD"/libamd*.so* "$PWD"/libhip*.so* "$PWD"/libhsa*.so* "$PWD"/libroc*.so* /opt/rocm/lib/ \
    && ln -s "$PWD"/rocblas/*/library /opt/rocm/lib/rocblas/library \
    && ln -s /usr/include/hip /usr/include/hipblas /usr/include/rocblas /opt/rocm/include/
# Empty packages under AMD's names. Debian's own, with the files, are installed already.
RUN for name in hipblas-dev rocblas-dev; do \
        mkdir -p /tmp/$name/DEBIAN \
        && printf 'Package: %s\nVersion: 0\nArchitecture: all\nMaintainer: none\nDescription: a stand-in\n' $name \
            > /tmp/$name/DEBIAN/control \
        && dpkg-deb --build /tmp/$name && dpkg --install /tmp/$name.deb || exit 1; \
    done
