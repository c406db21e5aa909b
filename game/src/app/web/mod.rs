//! `--web`: the page, and the transport for players in browsers.

#[cfg(feature = "web")]
mod listening;

use std::sync::Arc;

#[cfg(feature = "web")]
use listening::listen;

use super::failure::Failure;
use super::options::ServerOptions;
use super::sockets::AnyTransport;

/// Gives the hashes by which a page trusts this server, as they are now.
pub type CertificateHashes = Arc<dyn Fn() -> Vec<String> + Send + Sync>;

/// The page is served until this is dropped.
pub struct Web {
    pub url: String,
    pub hashes: CertificateHashes,
    #[cfg(feature = "web")]
    _page: hindsight_net_web::PageServer,
}

/// `None` unless the options ask for it.
pub fn start(options: &ServerOptions) -> Result<Option<(Web, AnyTransport)>, Failure> {
    options.web.as_deref().map(|address| listen(address, options)).transpose()
}

#[cfg(not(feature = "web"))]
fn listen(_: &str, _: &ServerOptions) -> Result<(Web, AnyTransport), Failure> {
    Err(Failure::Usage("this build cannot take browsers: game/web/build makes one that can".into()))
}
