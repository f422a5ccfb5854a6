# The daemon and the command. The context is a clone of hotframe.
FROM debian:12 AS build
COPY . /src
RUN rm -rf /src/build && /src/build.sh package

FROM debian:12-slim
COPY --from=build /src/build/packages/hotframe_*.deb /tmp/
RUN apt-get update && \
    apt-get install -y --no-install-recommends ca-certificates systemd-standalone-sysusers /tmp/*.deb && \
    rm -rf /tmp/*.deb /var/lib/apt/lists/*
ENTRYPOINT ["hotframed"]
