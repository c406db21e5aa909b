//! Why a server or a client could not be made.

use std::io;
use std::path::PathBuf;

/// Why a server or a client could not be made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The system refused a socket or a thread, or could not look up a name.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// A certificate, its key or the page's folder cannot be used.
    #[error("cannot use {path:?}: {cause}")]
    File {
        /// The file or folder at fault.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// A self-signed certificate could not be made.
    #[error("cannot make a certificate: {0}")]
    Certificate(String),
    /// The text is not a [`CertificateHash`](crate::CertificateHash).
    #[error("not a certificate's hash: one is 64 hexadecimal digits")]
    InvalidHash,
    /// The browser lacks WebTransport, or withholds it from a page that did not come over HTTPS.
    #[error("this browser has no WebTransport")]
    Unsupported,
}

#[cfg(not(target_arch = "wasm32"))]
impl Error {
    pub(crate) fn file(path: &std::path::Path, cause: impl std::fmt::Display) -> Error {
        Error::File { path: path.into(), cause: cause.to_string() }
    }
}
