//! The page's server.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::path::Path;
use std::sync::Arc;

use hindsight_net_web::{Certificate, Error, PageServer};
use tempfile::TempDir;
use wtransport::tls::rustls::{ClientConnection, RootCertStore, StreamOwned};

use crate::{TIMEOUT, eventually};

/// The page is in `page`, with a secret beside it and inside it.
fn folder() -> TempDir {
    let root = tempfile::tempdir().unwrap();
    for (name, text) in [
        ("secret", "swordfish"),
        ("page/.git/config", "swordfish"),
        ("page/index.html", "<p>Hindsight"),
        ("page/my files/é.wasm", "module"),
    ] {
        let path = root.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    #[cfg(unix)]
    for (name, target) in [("page/link", "../secret"), ("page/up", "..")] {
        std::os::unix::fs::symlink(target, root.path().join(name)).unwrap();
    }
    root
}

fn bind(folder: &Path, certificate: &Certificate) -> Result<PageServer, Error> {
    PageServer::bind("127.0.0.1:0".parse().unwrap(), folder, 4433, certificate)
}

fn serve() -> PageServer {
    bind(&folder().path().join("page"), &Certificate::self_signed().unwrap()).unwrap()
}

fn open(address: SocketAddr) -> TcpStream {
    let stream = TcpStream::connect(address).unwrap();
    stream.set_read_timeout(Some(TIMEOUT)).unwrap();
    stream
}

/// Gives whatever came before the connection ended.
fn exchange(mut stream: impl Read + Write, line: &str, headers: &str) -> Vec<u8> {
    let request =
        format!("{line} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n{headers}\r\n");
    let mut response = Vec::new();
    _ = stream.write_all(request.as_bytes());
    _ = stream.read_to_end(&mut response);
    response
}

fn ask(server: &PageServer, line: &str, headers: &str) -> String {
    String::from_utf8_lossy(&exchange(open(server.local_addr()), line, headers)).into()
}

#[test]
fn files_come_with_their_type_compressed_if_asked_and_not_again_if_unchanged() {
    let server = serve();
    let page = ask(&server, "GET /?autoplay=1", "");
    assert!(page.contains("content-type: text/html") && page.ends_with("<p>Hindsight"), "{page}");
    assert!(ask(&server, "HEAD /", "").ends_with("\r\n\r\n"));
    let module = ask(&server, "GET /my%20files/%C3%A9.wasm", "");
    assert!(module.contains("application/wasm") && module.ends_with("module"), "{module}");

    let etag = page.lines().find_map(|line| line.strip_prefix("etag: ")).unwrap();
    let unless = format!("If-None-Match: {etag}\r\n");
    assert!(ask(&server, "GET /", &unless).starts_with("HTTP/1.1 304"));
    assert!(ask(&server, "GET /my%20files/%C3%A9.wasm", &unless).starts_with("HTTP/1.1 200"));

    let zipped = exchange(open(server.local_addr()), "GET /", "Accept-Encoding: br, gzip\r\n");
    let body = zipped.windows(4).position(|it| it == b"\r\n\r\n").unwrap() + 4;
    let text = std::io::read_to_string(flate2::read::GzDecoder::new(&zipped[body..]));
    assert_eq!(text.unwrap(), "<p>Hindsight");
}

#[test]
fn the_page_is_told_the_port_and_the_hashes() {
    let certificate = Certificate::self_signed().unwrap();
    let server = bind(&folder().path().join("page"), &certificate).unwrap();
    let answer = ask(&server, "GET /server.json", "");
    let told: serde_json::Value = serde_json::from_str(answer.lines().last().unwrap()).unwrap();
    let hash = |index: usize| told["hashes"][index].as_str().unwrap().parse().unwrap();
    assert_eq!((told["port"].as_u64(), vec![hash(0), hash(1)]), (Some(4433), certificate.hashes()));
}

#[test]
fn nothing_outside_the_folder_or_hidden_in_it_is_given_out() {
    let root = folder();
    let server = bind(&root.path().join("page"), &Certificate::self_signed().unwrap()).unwrap();
    let absolute = format!("/{}", root.path().join("secret").display());
    let paths = ["/../secret", "/%2e%2e/secret", "/..%2fsecret", "/..%5csecret", "/%00", "/%ff"];
    for path in paths.into_iter().chain(["/link", "/up/secret", "/.git/config", &absolute]) {
        let answer = ask(&server, &format!("GET {path}"), "");
        assert!(answer.starts_with("HTTP/1.1 404"), "{path}: {answer}");
    }
    assert!(ask(&server, "PUT /index.html", "").starts_with("HTTP/1.1 405"));
    assert!(ask(&server, "\0", "").starts_with("HTTP/1.1 400"));
    let long = format!("Cookie: {}\r\n", "x".repeat(40_000));
    assert!(!ask(&server, "GET /", &long).contains("Hindsight"));
}

#[test]
fn silent_connections_are_limited_and_then_closed() {
    // Both ends of each connection are in this process.
    rlimit::increase_nofile_limit(4096).unwrap();
    let server = serve();
    let mut silent: Vec<_> = (0..512).map(|_| open(server.local_addr())).collect();
    let one_more = ask(&server, "GET /", "");
    // On a busy machine the first may have timed out already, and made room.
    silent[0].set_nonblocking(true).unwrap();
    assert!(one_more.is_empty() || silent[0].read(&mut [0]).is_ok());
    silent[511].read_to_end(&mut Vec::new()).unwrap();
    eventually(|| ask(&server, "GET /", "").ends_with("Hindsight").then_some(()));
}

#[test]
fn a_folder_with_no_page_is_an_error_that_names_it() {
    let root = folder();
    for name in ["", "missing", "secret"] {
        let path = root.path().join(name);
        let error = bind(&path, &Certificate::self_signed().unwrap()).err().unwrap();
        assert!(matches!(&error, Error::File { path: named, .. } if *named == path), "{error}");
    }
}

#[test]
fn with_a_certificate_from_files_the_page_comes_over_https_and_needs_no_hashes() {
    let root = folder();
    let identity = wtransport::Identity::self_signed(["localhost"]).unwrap();
    let leaf = &identity.certificate_chain().as_slice()[0];
    let [chain, key] = ["chain.pem", "key.pem"].map(|name| root.path().join(name));
    std::fs::write(&chain, leaf.to_pem()).unwrap();
    std::fs::write(&key, identity.private_key().to_secret_pem()).unwrap();
    let certificate = Certificate::from_files(&chain, &key).unwrap();
    let server = bind(&root.path().join("page"), &certificate).unwrap();

    let mut roots = RootCertStore::empty();
    roots.add(leaf.der().to_vec().into()).unwrap();
    let mut tls = wtransport::tls::client::build_default_tls_config(roots.into(), None);
    tls.alpn_protocols.clear();
    let client = ClientConnection::new(Arc::new(tls), "localhost".try_into().unwrap()).unwrap();
    let stream = StreamOwned::new(client, open(server.local_addr()));
    let answer = String::from_utf8(exchange(stream, "GET /server.json", "")).unwrap();
    assert!(server.is_https() && answer.contains(r#""hashes":[]"#), "{answer}");
}
