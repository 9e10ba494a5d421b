# docker build -t azasync .
# docker run --rm -it --user "$(id -u)" -v "$PWD:/data" azasync train chess --minutes 5
FROM debian:bookworm-slim

RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates python3-venv stockfish \
    && rm -rf /var/lib/apt/lists/*

COPY . /src
RUN python3 -m venv /opt/azasync \
    && /opt/azasync/bin/pip install --no-cache-dir -c /src/constraints.txt /src

# Runs and compiled kernels go to the mounted folder, so both outlive the container.
ENV PATH=/opt/azasync/bin:$PATH HOME=/data
WORKDIR /data
ENTRYPOINT ["azasync"]
CMD ["--help"]
