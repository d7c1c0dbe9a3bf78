# cpu: Python 3.12, torch 2.13.0, llama-cpp-python 0.3.38 for the CPU
# Written by gpubox; edit the matrix and render again. It builds without gpubox:
#
#     podman build --tag localhost/gpubox:cpu .
#     docker build --tag localhost/gpubox:cpu .
#
# Behind a proxy or with a mirror, add the two secrets that scripts/online describes.

ARG BASE_IMAGE=docker.io/library/debian:12-slim
# An image made with `--target llama-wheel` saves the compile.
ARG LLAMA_WHEEL_IMAGE=llama-wheel


# Debian's Python with py-rattler, which installs conda-forge's packages. None of it is shipped.
FROM ${BASE_IMAGE} AS installer
LABEL io.gpubox.stage=installer
WORKDIR /opt/gpubox/build
COPY scripts/online scripts/apt-install ./
RUN --mount=type=secret,id=network --mount=type=secret,id=ca \
    ./online ./apt-install ca-certificates python3 python3-pip
COPY locks/installer.txt ./
RUN --mount=type=secret,id=network --mount=type=secret,id=ca \
    --mount=type=cache,id=gpubox,target=/var/cache/gpubox \
    ./online pip install --no-deps --target /opt/gpubox/installer -r installer.txt
ENV PYTHONPATH=/opt/gpubox/installer
COPY scripts/conda_env.py ./


FROM installer AS llama-compile
COPY scripts/compile-llama locks/toolchain.txt locks/llama-cpp-python.txt ./
RUN --mount=type=secret,id=network --mount=type=secret,id=ca \
    --mount=type=cache,id=gpubox,target=/var/cache/gpubox \
    ./online ./compile-llama /llama-d077b072a082a787 /opt/gpubox/backends '$ORIGIN:/opt/gpubox/env/lib' \
        -DGGML_NATIVE=OFF \
        -DCMAKE_PLATFORM_NO_VERSIONED_SONAME=ON \
        -DLLAMA_OPENSSL=OFF \
        -DGGML_BACKEND_DL=ON \
        -DGGML_CPU_ALL_VARIANTS=ON \
        -DGGML_BACKEND_DIR=/opt/gpubox/backends


FROM scratch AS llama-wheel
LABEL io.gpubox.stage=llama-wheel
COPY --from=llama-compile /llama-d077b072a082a787 /llama-d077b072a082a787


# Podman 4.3 does not see an ARG's default when it picks the stages to build.
FROM ${LLAMA_WHEEL_IMAGE:-llama-wheel} AS llama


# The image. Layers go from the large and stable to the small and changing, so that targets share them.
FROM ${BASE_IMAGE}
LABEL io.gpubox.stage=image

# What Toolbx and distrobox need. The marker file tells distrobox that there is nothing to install.
COPY scripts/online scripts/apt-install /opt/gpubox/build/
RUN --mount=type=secret,id=network --mount=type=secret,id=ca \
    /opt/gpubox/build/online /opt/gpubox/build/apt-install \
        bash-completion bc bzip2 ca-certificates curl diffutils findutils git gpg hostname \
        iputils-ping less libcap2-bin libnss-myhostname lsof man-db mount openssh-client passwd \
        pigz pinentry-curses procps rsync sudo time tree unzip util-linux wget xauth xz-utils zip \
    && echo '%sudo ALL=(ALL:ALL) NOPASSWD: ALL' > /etc/sudoers.d/gpubox \
    && chmod 440 /etc/sudoers.d/gpubox \
    && mkdir -p /usr/share/empty /etc/krb5.conf.d \
    && touch /.containersetupdone

# torch.compile builds its kernels at run time. lto-dump is a whole compiler, which serves only to debug gcc.
RUN --mount=type=secret,id=network --mount=type=secret,id=ca \
    /opt/gpubox/build/online /opt/gpubox/build/apt-install g++ \
    && rm -f /usr/bin/*lto-dump*

# The installer runs from its own stage, with that stage's libraries. Installing there and copying the result would
# store it twice, and make Podman read all of it in every later build. The installer's copy of conda-forge's index is
# removed, because it is large and names the mirror.
COPY scripts/conda_env.py scripts/finish-env locks/conda.txt /opt/gpubox/build/
RUN --mount=type=bind,from=installer,target=/mnt \
    --mount=type=secret,id=network --mount=type=secret,id=ca \
    --mount=type=cache,id=gpubox,target=/var/cache/gpubox \
    cd /opt/gpubox/build \
    && libraries=/mnt/usr/lib/x86_64-linux-gnu \
    && XDG_CACHE_HOME=/tmp/index PYTHONPATH=/mnt/opt/gpubox/installer \
        ./online "$libraries/ld-linux-x86-64.so.2" --library-path "$libraries" \
        /mnt/usr/bin/python3 -B -S conda_env.py conda.txt /opt/gpubox/env \
    && rm -rf /tmp/index \
    && ./finish-env /opt/gpubox/env

RUN --mount=type=bind,from=llama,target=/mnt \
    /opt/gpubox/env/bin/pip install --root-user-action ignore --no-cache-dir --no-deps --no-index \
        --find-links /mnt/llama-d077b072a082a787 llama-cpp-python \
    && ln -s /opt/gpubox/env/lib/python3.12/site-packages/llama_cpp/lib /opt/gpubox/backends \
    && /opt/gpubox/build/finish-env /opt/gpubox/env

COPY config/profile.sh /etc/profile.d/gpubox.sh
COPY config/pip.conf /etc/pip.conf
COPY config/constraints.txt config/target.json /opt/gpubox/
COPY scripts/gpubox_path.py /opt/gpubox/env/lib/python3.12/site-packages/
COPY bin /opt/gpubox/bin
# /usr/local/bin is on every PATH, also those that sudo and distrobox set.
RUN ln -s /opt/gpubox/env/bin/python /opt/gpubox/env/bin/python3 /opt/gpubox/env/bin/pip \
        /opt/gpubox/bin/*-* /usr/local/bin/ \
    && echo 'import gpubox_path' > /opt/gpubox/env/lib/python3.12/site-packages/gpubox_path.pth

ENV PATH=/opt/gpubox/env/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin \
    PYTHONNOUSERSITE=1 \
    LANG=C.UTF-8

ENTRYPOINT []
CMD ["/bin/bash"]

ARG BASE_IMAGE
LABEL com.github.containers.toolbox="true" \
      org.opencontainers.image.base.name="${BASE_IMAGE}" \
      org.opencontainers.image.title="gpubox cpu" \
      org.opencontainers.image.description="Python 3.12, torch 2.13.0, llama-cpp-python 0.3.38 for the CPU" \
      org.opencontainers.image.ref.name="cpu" \
      io.gpubox.target="cpu" \
      io.gpubox.runtime="cpu-torch2.13.0-py3.12" \
      io.gpubox.backend="cpu" \
      io.gpubox.python="3.12" \
      io.gpubox.torch="2.13.0" \
      io.gpubox.torchvision="0.28.0" \
      io.gpubox.llama-cpp-python="0.3.38"
