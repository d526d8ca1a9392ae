FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo install --locked --path crates/rutter --root /usr/local
# This leaves the prepared model in the cache folder, and the rest in a home that is not kept.
# If the download fails, the folder stays empty and search uses keywords alone.
RUN mkdir /cache && HOME=/tmp XDG_CACHE_HOME=/cache rutter init

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates git \
    && rm -r /var/lib/apt/lists/* \
    && useradd --create-home rutter
COPY --from=build /usr/local/bin/rutter /usr/local/bin/
COPY --from=build --chown=rutter /cache /home/rutter/.cache
USER rutter
WORKDIR /home/rutter
# Without Qdrant, the memories are here. A volume takes its owner from this folder.
RUN mkdir --parents .local/share/rutter
VOLUME /home/rutter/.local/share/rutter
EXPOSE 7341
# Set RUTTER_DAEMON_TOKEN. Otherwise each start makes a token that is only inside the container.
CMD ["rutter", "serve", "--listen", "0.0.0.0:7341"]
