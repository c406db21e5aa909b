//! The hash by which a client trusts a self-signed certificate.

use std::fmt;
use std::str::FromStr;

use crate::Error;

/// The SHA-256 of a certificate. It displays as, and parses from, 64 hexadecimal digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CertificateHash(pub(crate) [u8; 32]);

impl fmt::Display for CertificateHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}

impl FromStr for CertificateHash {
    type Err = Error;

    fn from_str(text: &str) -> Result<CertificateHash, Error> {
        hex::FromHex::from_hex(text.trim()).map(CertificateHash).map_err(|_| Error::InvalidHash)
    }
}
