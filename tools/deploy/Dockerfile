# A dedicated server that takes browsers and native players. From the top of the checkout:
#   docker build -f tools/deploy/Dockerfile -t hindsight-server:0.1.0 .

FROM rust:1.95-bookworm AS build
RUN rustup target add wasm32-unknown-unknown
WORKDIR /source
COPY . .
RUN game/web/build --page-only
RUN cargo build --locked --profile shipping -p hindsight-game --no-default-features --features web

FROM debian:bookworm-slim
COPY --from=build /source/target/shipping/hindsight /usr/local/bin/hindsight
# Where the program looks for the page.
COPY --from=build /source/target/web /usr/local/web
USER 65534:65534
# In a pod, Agones's sidecar has the TCP ports 8080, 9357 and 9358.
EXPOSE 7777/udp 7778/udp 7778/tcp
ENTRYPOINT ["hindsight", "serve", "--transport", "udp", "--bind", "0.0.0.0:7777", "--web", "0.0.0.0:7778"]
