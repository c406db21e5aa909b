//! Opens the two ports of `--web`.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hindsight_net::transport::Transport;
use hindsight_net_web::{Certificate, Error, PageServer, WebServer};

use super::Web;
use crate::app::failure::Failure;
use crate::app::options::ServerOptions;
use crate::app::sockets::{self, AnyTransport};

pub fn listen(address: &str, options: &ServerOptions) -> Result<(Web, AnyTransport), Failure> {
    let failure = |what| {
        move |error| match error {
            Error::File { path, cause } => Failure::File { what, path, cause },
            Error::Io(cause) => Failure::Listen { address: address.into(), cause },
            other => Failure::System { doing: "take browsers", cause: io::Error::other(other) },
        }
    };
    let certificate = match (&options.web_cert, &options.web_key) {
        (None, None) => Certificate::self_signed(),
        (Some(chain), Some(key)) => Certificate::from_files(chain, key),
        _ => return Err(Failure::Usage("--web-cert and --web-key go together".into())),
    };
    let certificate = certificate.map_err(failure("certificate file"))?;
    let folder = options.web_root.clone().map_or_else(usual_folder, Ok)?;
    let bind = |at| match WebServer::bind(at, &certificate) {
        Err(Error::Io(cause)) => Err(cause),
        bound => bound.map_err(io::Error::other),
    };
    let transport = sockets::listen(address, bind)?;
    let game = transport.local_addr();
    // With port 0 the page picks its own, since the game's number may be taken for TCP.
    let page_address = SocketAddr::new(game.ip(), sockets::resolve(address)?[0].port());
    let page = PageServer::bind(page_address, &folder, game.port(), &certificate);
    let page = page.map_err(failure("page (--web-root)"))?;
    if !page.is_https() && !game.ip().is_loopback() {
        tracing::warn!(
            "browsers on other machines need the page over HTTPS: give --web-cert and --web-key, or \
             put a proxy in front of it"
        );
    }
    let hashes = Arc::new(move || certificate.hashes().iter().map(|it| it.to_string()).collect());
    Ok((Web { url: url(&page), hashes, _page: page }, Box::new(transport)))
}

/// `target/web`, for the program in `target/release`.
fn usual_folder() -> Result<PathBuf, Failure> {
    let program = std::env::current_exe().map_err(Failure::cannot("find the page's folder"))?;
    Ok(program.ancestors().nth(2).unwrap_or(Path::new("")).join("web"))
}

fn url(page: &PageServer) -> String {
    let mut address = page.local_addr();
    // A browser withholds WebTransport from a page at a wildcard address.
    if address.ip().is_unspecified() {
        let is_v4 = address.is_ipv4();
        address.set_ip(if is_v4 { Ipv4Addr::LOCALHOST.into() } else { Ipv6Addr::LOCALHOST.into() });
    }
    format!("{}://{address}/", if page.is_https() { "https" } else { "http" })
}
