//! Serves the page, and tells it how to reach the game.

use std::collections::HashMap;
use std::convert::Infallible;
use std::error::Error as StdError;
use std::net::{SocketAddr, TcpListener};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http_body_util::Full;
use hyper::header::{self, HeaderName};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsAcceptor;

use super::Certificate;
use super::connection_limit::ConnectionLimit;
use super::page_files::{self, PageFile};
use super::runtime::RuntimeThread;
use crate::Error;

/// Well under the 1,024 files that a process may usually have open.
const MAX_CONNECTIONS: usize = 512;
const MAX_CONNECTIONS_FOR_HOST: usize = 64;
const MAX_REQUEST_BYTES: usize = 16 << 10;
/// For the TLS handshake, for a request's headers, and for the wait until the next request.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(5);
/// So that a client who reads slowly cannot keep its connection for ever.
const CONNECTION_TIMEOUT: Duration = Duration::from_secs(180);
const PAUSE_AFTER_ERROR: Duration = Duration::from_millis(50);

type Failure = Box<dyn StdError + Send + Sync>;

/// Serves a folder until it is dropped: over HTTPS with a certificate from files, and over plain HTTP
/// with a self-signed one, which browsers would refuse for a page.
///
/// `/server.json` tells the page where to connect, as
/// `{"port": 8080, "hashes": ["…"], "loopback": "127.0.0.1"}`. A page at `localhost` should connect to
/// `loopback`, because Chromium's WebTransport tries only a name's first address.
pub struct PageServer {
    local: SocketAddr,
    is_https: bool,
    _runtime: RuntimeThread,
}

struct Site {
    files: HashMap<String, PageFile>,
    certificate: Certificate,
    game_port: u16,
    loopback: &'static str,
    tls: Option<TlsAcceptor>,
}

impl PageServer {
    /// Reads `folder`, once, and listens on `address`. `game_port` and `certificate` are those of the
    /// [`WebServer`](crate::WebServer).
    pub fn bind(
        address: SocketAddr,
        folder: &Path,
        game_port: u16,
        certificate: &Certificate,
    ) -> Result<PageServer, Error> {
        let listener = TcpListener::bind(address)?;
        listener.set_nonblocking(true)?;
        let local = listener.local_addr()?;
        let is_https = certificate.hashes().is_empty();
        let tls = is_https.then(|| Arc::new(certificate.tls_config(b"http/1.1")).into());
        let files = page_files::read(folder)?;
        let loopback = if local.is_ipv4() { "127.0.0.1" } else { "[::1]" };
        let certificate = certificate.clone();
        let site = Arc::new(Site { files, certificate, game_port, loopback, tls });
        // A thread apart from QUIC's, so that downloads delay no datagram.
        let runtime = RuntimeThread::start("page")?;
        {
            let _on_that_runtime = runtime.handle.enter();
            tokio::spawn(accept(listener.try_into()?, site));
        }
        Ok(PageServer { local, is_https, _runtime: runtime })
    }

    /// The address that it listens on.
    pub fn local_addr(&self) -> SocketAddr {
        self.local
    }

    /// Whether it speaks HTTPS.
    pub fn is_https(&self) -> bool {
        self.is_https
    }
}

async fn accept(listener: tokio::net::TcpListener, site: Arc<Site>) {
    let limit = ConnectionLimit::new(MAX_CONNECTIONS, MAX_CONNECTIONS_FOR_HOST);
    loop {
        let Ok((stream, from)) = listener.accept().await else {
            sleep(PAUSE_AFTER_ERROR).await;
            continue;
        };
        let Some(permit) = limit.acquire(from.ip()) else { continue };
        let site = site.clone();
        tokio::spawn(async move {
            let _counted = permit;
            if let Ok(Err(error)) = timeout(CONNECTION_TIMEOUT, site.serve(stream)).await {
                tracing::trace!(%from, ?error, "a connection to the page ended");
            }
        });
    }
}

impl Site {
    async fn serve(&self, stream: TcpStream) -> Result<(), Failure> {
        match &self.tls {
            Some(tls) => {
                self.serve_http(timeout(REQUEST_TIMEOUT, tls.accept(stream)).await??).await
            }
            None => self.serve_http(stream).await,
        }
    }

    async fn serve_http(&self, stream: impl AsyncRead + AsyncWrite + Unpin) -> Result<(), Failure> {
        let answer = |request| std::future::ready(Ok::<_, Infallible>(self.answer(&request)));
        let mut http = http1::Builder::new();
        http.timer(TokioTimer::new())
            .header_read_timeout(REQUEST_TIMEOUT)
            .max_buf_size(MAX_REQUEST_BYTES);
        Ok(http.serve_connection(TokioIo::new(stream), service_fn(answer)).await?)
    }

    fn answer<B>(&self, request: &Request<B>) -> Response<Full<Bytes>> {
        if ![Method::GET, Method::HEAD].contains(request.method()) {
            return respond(StatusCode::METHOD_NOT_ALLOWED, &[(header::ALLOW, "GET, HEAD")], "");
        }
        let mut path =
            percent_encoding::percent_decode_str(request.uri().path()).decode_utf8_lossy();
        if path.ends_with('/') {
            path += "index.html";
        }
        if path == "/server.json" {
            let hashes: Vec<_> =
                self.certificate.hashes().iter().map(|it| it.to_string()).collect();
            let body = serde_json::json!({ "port": self.game_port, "hashes": hashes, "loopback": self.loopback }).to_string();
            return respond(StatusCode::OK, &[(header::CONTENT_TYPE, "application/json")], body);
        }
        let Some(file) = self.files.get(&*path) else {
            let headers = [(header::CONTENT_TYPE, "text/plain")];
            return respond(StatusCode::NOT_FOUND, &headers, "There is no such file.\n");
        };
        let lists = |name, wanted: &str| {
            let list = request.headers().get(name).and_then(|value| value.to_str().ok());
            list.is_some_and(|list| list.split(',').any(|item| item.trim() == wanted))
        };
        let mut headers = vec![
            (header::CONTENT_TYPE, file.media_type),
            (header::ETAG, &file.etag),
            (header::VARY, "accept-encoding"),
        ];
        if lists(header::IF_NONE_MATCH, &file.etag) {
            respond(StatusCode::NOT_MODIFIED, &headers, "")
        } else if lists(header::ACCEPT_ENCODING, "gzip") {
            headers.push((header::CONTENT_ENCODING, "gzip"));
            respond(StatusCode::OK, &headers, file.gzipped.clone())
        } else {
            respond(StatusCode::OK, &headers, file.plain.clone())
        }
    }
}

fn respond(
    status: StatusCode,
    headers: &[(HeaderName, &str)],
    body: impl Into<Bytes>,
) -> Response<Full<Bytes>> {
    // A browser must ask before it reuses a file, because a client needs the server's release.
    let mut response = Response::builder()
        .status(status)
        .header(header::CACHE_CONTROL, "no-cache")
        .header(header::X_CONTENT_TYPE_OPTIONS, "nosniff");
    for (name, value) in headers {
        response = response.header(name, *value);
    }
    response.body(Full::new(body.into())).expect("no header holds a request's text")
}
