//! All that runs outside a browser: the server, the page's server, and a client for bots and tests. Each
//! has a `runtime` thread of its own, so the caller needs no async code.

mod certificate;
mod connection_limit;
mod connector;
mod page_files;
mod page_server;
mod quic;
mod runtime;
mod server;
mod sessions;

pub use certificate::Certificate;
pub use connector::Connector;
pub use page_server::PageServer;
pub use server::WebServer;
