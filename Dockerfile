# docker build --target cpu .    or    docker build --target cuda .
FROM python:3.14-slim AS base
ENV PIP_NO_CACHE_DIR=1 PYTHONUNBUFFERED=1 SAMESONG_DATA_DIR=/data NUMBA_CACHE_DIR=/data/kernels
# Every package, and the build backend, in the version that was tested.
ENV PIP_CONSTRAINT=/etc/constraints.txt PIP_BUILD_CONSTRAINT=/etc/constraints.txt
COPY constraints.txt /etc/
RUN useradd --uid 10001 --create-home samesong && install -d -o samesong -m 700 /data
VOLUME /data
WORKDIR /data
EXPOSE 8000
ENTRYPOINT ["samesong"]
CMD ["serve", "--host", "0.0.0.0"]

# PyTorch's own wheel brings CUDA with it. Both builds of FAISS own one module, so one must go.
FROM base AS cuda
RUN --mount=target=/source pip install "/source[gpu]" \
    && pip uninstall --yes faiss-cpu && pip install --force-reinstall --no-deps faiss-gpu
USER samesong

FROM base AS cpu
RUN pip install --no-deps torch --index-url https://download.pytorch.org/whl/cpu
RUN --mount=target=/source pip install /source
USER samesong
