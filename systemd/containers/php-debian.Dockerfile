# PHP's official image with the agent. The context is a clone of hotframe.
FROM php:8.2-fpm-bookworm AS agent
COPY . /src
RUN cd /src/agent/php && phpize && ./configure && make -j "$(nproc)"

FROM php:8.2-fpm-bookworm
COPY --from=agent /src/agent/php/modules/hotframe.so /usr/local/lib/hotframe/
RUN echo extension=/usr/local/lib/hotframe/hotframe.so >"$PHP_INI_DIR/conf.d/hotframe.ini"
