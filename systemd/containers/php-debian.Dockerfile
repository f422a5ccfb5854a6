# PHP's official image with the agent. The context is a clone of hotframe.
FROM php:8.2-fpm-bookworm AS agent
RUN apt-get update && apt-get install -y --no-install-recommends cmake libprotozero-dev libxxhash-dev
COPY . /src
RUN cmake -S /src -B /build -DHOTFRAME_DAEMON=OFF && \
    cmake --build /build --target hotframe_php --parallel "$(nproc)"

FROM php:8.2-fpm-bookworm
COPY --from=agent /build/lib/hotframe.so /usr/local/lib/hotframe/
RUN echo extension=/usr/local/lib/hotframe/hotframe.so >"$PHP_INI_DIR/conf.d/hotframe.ini"
