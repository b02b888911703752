FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo install --locked --path adapters/cli --root /installed

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --no-create-home kb-sol \
    && install --directory --owner kb-sol --group kb-sol /data
COPY --from=build /installed/bin/kb-sol /usr/local/bin/kb-sol
USER kb-sol
# The default database is kb-sol.db in this folder.
WORKDIR /data
VOLUME /data
EXPOSE 8420
ENTRYPOINT ["kb-sol"]
CMD ["--help"]
