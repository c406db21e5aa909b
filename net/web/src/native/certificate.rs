//! The server's certificate, and its renewal.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use wtransport::Identity;
use wtransport::tls::rustls::crypto::{self, CryptoProvider};
use wtransport::tls::rustls::pki_types::pem::PemObject;
use wtransport::tls::rustls::pki_types::{CertificateDer, PrivateKeyDer, PrivatePkcs8KeyDer};
use wtransport::tls::rustls::server::{ClientHello, ResolvesServerCert};
use wtransport::tls::rustls::sign::CertifiedKey;
use wtransport::tls::rustls::{ServerConfig, version};

use crate::{CertificateHash, Error, lock};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);
/// How long one self-signed certificate is served.
const TERM: Duration = DAY.saturating_mul(7);
/// It is valid for this long before and after its term, for players whose clocks are wrong. Browsers
/// refuse one that is valid for more than two weeks in all.
const MARGIN: Duration = DAY.saturating_mul(3);
const REREAD_INTERVAL: Duration = Duration::from_secs(60);
const MAX_FILE_BYTES: u64 = 1 << 20;

/// What a server proves itself with. It renews itself, and its clones stay the same as it.
#[derive(Clone, Debug)]
pub struct Certificate(Arc<Mutex<Source>>);

#[derive(Debug)]
enum Source {
    /// The next one is made a term early. A page trusts both, and so can reconnect after a renewal.
    SelfSigned {
        current: Pinned,
        next: Pinned,
    },
    Files {
        chain: PathBuf,
        key: PathBuf,
        current: Arc<CertifiedKey>,
        read_at: SystemTime,
    },
}

#[derive(Clone, Debug)]
struct Pinned {
    key: Arc<CertifiedKey>,
    hash: CertificateHash,
    term_begins: SystemTime,
}

impl Certificate {
    /// One that needs no domain, and is replaced every week. Clients trust it by its
    /// [`hashes`](Self::hashes).
    pub fn self_signed() -> Result<Certificate, Error> {
        Source::self_signed(SystemTime::now()).map(Certificate::from_source)
    }

    /// One from an authority: two PEM files, with the chain and its private key. They are read again at
    /// most once a minute, so a renewal needs no restart.
    pub fn from_files(chain: &Path, key: &Path) -> Result<Certificate, Error> {
        let current = read_files(chain, key)?;
        let read_at = SystemTime::now();
        let source = Source::Files { chain: chain.into(), key: key.into(), current, read_at };
        Ok(Certificate::from_source(source))
    }

    fn from_source(source: Source) -> Certificate {
        Certificate(Arc::new(Mutex::new(source)))
    }

    /// What to give to a client, over a channel that it trusts. They are good for at least a week. A
    /// certificate from files has none.
    pub fn hashes(&self) -> Vec<CertificateHash> {
        let mut source = lock(&self.0);
        source.renew(SystemTime::now());
        match &*source {
            Source::SelfSigned { current, next } => vec![current.hash, next.hash],
            Source::Files { .. } => Vec::new(),
        }
    }

    pub(super) fn tls_config(&self, protocol: &[u8]) -> ServerConfig {
        let mut config = ServerConfig::builder_with_provider(provider().into())
            .with_protocol_versions(&[&version::TLS13])
            .expect("ring has TLS 1.3")
            .with_no_client_auth()
            .with_cert_resolver(Arc::new(Resolver(self.clone())));
        config.alpn_protocols = vec![protocol.into()];
        config
    }
}

#[derive(Debug)]
struct Resolver(Certificate);

impl ResolvesServerCert for Resolver {
    fn resolve(&self, _hello: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        let mut source = lock(&self.0.0);
        source.renew(SystemTime::now());
        Some(source.current())
    }
}

impl Source {
    fn self_signed(now: SystemTime) -> Result<Source, Error> {
        Ok(Source::SelfSigned { current: Pinned::new(now)?, next: Pinned::new(now + TERM)? })
    }

    fn current(&self) -> Arc<CertifiedKey> {
        match self {
            Source::SelfSigned { current, .. } => current.key.clone(),
            Source::Files { current, .. } => current.clone(),
        }
    }

    fn renew(&mut self, now: SystemTime) {
        if let Err(error) = self.try_renew(now) {
            tracing::warn!("the certificate was not renewed: {error}");
        }
    }

    fn try_renew(&mut self, now: SystemTime) -> Result<(), Error> {
        match self {
            Source::SelfSigned { current, .. } if current.is_in_term(now) => {}
            Source::SelfSigned { current, next } if next.is_in_term(now) => {
                *current = std::mem::replace(next, Pinned::new(next.term_begins + TERM)?);
            }
            // Nobody came for a whole term, or the clock was set.
            Source::SelfSigned { .. } => *self = Source::self_signed(now)?,
            Source::Files { chain, key, current, read_at } => {
                if !now.duration_since(*read_at).is_ok_and(|since| since < REREAD_INTERVAL) {
                    *read_at = now;
                    *current = read_files(chain, key)?;
                }
            }
        }
        Ok(())
    }
}

impl Pinned {
    fn new(term_begins: SystemTime) -> Result<Pinned, Error> {
        let failed = |error: &dyn std::fmt::Display| Error::Certificate(error.to_string());
        let identity = Identity::self_signed_builder()
            .subject_alt_names(["localhost"])
            .validity_period((term_begins - MARGIN).into(), (term_begins + TERM + MARGIN).into())
            .build()
            .map_err(|error| failed(&error))?;
        let certificate = &identity.certificate_chain().as_slice()[0];
        let key = PrivatePkcs8KeyDer::from(identity.private_key().secret_der().to_vec());
        let chain = vec![certificate.der().to_vec().into()];
        let key = CertifiedKey::from_der(chain, key.into(), &provider());
        let key = Arc::new(key.map_err(|error| failed(&error))?);
        Ok(Pinned { key, hash: CertificateHash(*certificate.hash().as_ref()), term_begins })
    }

    /// A day early counts, so that a small step back of the clock replaces nothing.
    fn is_in_term(&self, now: SystemTime) -> bool {
        (self.term_begins - DAY..self.term_begins + TERM).contains(&now)
    }
}

/// ring is what `net` encrypts with already. rustls deprecates it for lacking a post-quantum key exchange,
/// which would bring a second C library.
#[allow(deprecated)]
fn provider() -> CryptoProvider {
    crypto::ring::default_provider()
}

fn read_files(chain_path: &Path, key_path: &Path) -> Result<Arc<CertifiedKey>, Error> {
    let chain: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(&read(chain_path)?).collect();
    let chain = chain.ok().filter(|chain| !chain.is_empty());
    let chain =
        chain.ok_or_else(|| Error::file(chain_path, "it holds no certificate in PEM form"))?;
    let key = PrivateKeyDer::from_pem_slice(&read(key_path)?)
        .map_err(|_| Error::file(key_path, "it holds no unencrypted private key in PEM form"))?;
    let mismatch =
        |error| format!("it is not the key of the first certificate in {chain_path:?}: {error}");
    CertifiedKey::from_der(chain, key, &provider())
        .map(Arc::new)
        .map_err(|error| Error::file(key_path, mismatch(error)))
}

fn read(path: &Path) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_FILE_BYTES).read_to_end(&mut bytes))
        .map_err(|error| Error::file(path, error))?;
    // Windows editors put a byte-order mark in front of the first line.
    Ok(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).to_vec())
}

#[cfg(test)]
mod tests {
    use wtransport::tls::Sha256Digest;
    use wtransport::tls::client::ServerHashVerification;
    use wtransport::tls::rustls::client::danger::ServerCertVerifier;
    use wtransport::tls::rustls::pki_types::UnixTime;

    use super::*;

    fn hashes(source: &Source) -> [CertificateHash; 2] {
        let Source::SelfSigned { current, next } = source else { panic!("it has no hashes") };
        [current.hash, next.hash]
    }

    /// By a browser's rules: the hash, the dates, and two weeks at most.
    fn is_trusted(source: &Source, hashes: [CertificateHash; 2], clock: SystemTime) -> bool {
        let verifier = ServerHashVerification::new(hashes.map(|hash| Sha256Digest::new(hash.0)));
        let clock =
            UnixTime::since_unix_epoch(clock.duration_since(SystemTime::UNIX_EPOCH).unwrap());
        let name = "localhost".try_into().unwrap();
        verifier.verify_server_cert(&source.current().cert[0], &[], &name, &[], clock).is_ok()
    }

    #[test]
    fn hashes_hold_for_a_week_through_every_renewal_and_with_a_wrong_clock() {
        let start = SystemTime::UNIX_EPOCH + DAY * 20_000;
        let mut source = Source::self_signed(start).unwrap();
        let mut given = Vec::new();
        for day in 0..40 {
            let now = start + DAY * day;
            source.renew(now);
            given.push(hashes(&source));
            for &hashes in given.iter().rev().take(8) {
                for clock in [now - 2 * DAY, now, now + 2 * DAY] {
                    assert!(is_trusted(&source, hashes, clock), "day {day}");
                }
            }
        }
        assert!(!is_trusted(&source, given[0], start + DAY * 39));
    }

    #[test]
    fn a_long_sleep_or_a_clock_that_is_set_back_gets_a_valid_certificate() {
        let start = SystemTime::UNIX_EPOCH + DAY * 20_000;
        let mut source = Source::self_signed(start).unwrap();
        for now in [start + DAY * 100, start] {
            source.renew(now);
            assert!(is_trusted(&source, hashes(&source), now));
        }
    }

    #[test]
    fn files_are_read_again_and_a_renewal_that_is_half_written_is_waited_for() {
        let folder = tempfile::tempdir().unwrap();
        let [chain, key] = ["chain.pem", "key.pem"].map(|name| folder.path().join(name));
        let [old, new] = [(); 2].map(|()| Identity::self_signed(["localhost"]).unwrap());
        let leaf = |identity: &Identity| identity.certificate_chain().as_slice()[0].clone();
        std::fs::write(&chain, leaf(&old).to_pem()).unwrap();
        std::fs::write(&key, old.private_key().to_secret_pem()).unwrap();
        assert!(Certificate::from_files(&key, &chain).unwrap_err().to_string().contains("key.pem"));
        let certificate = Certificate::from_files(&chain, &key).unwrap();
        assert_eq!(certificate.hashes(), Vec::new());

        let mut source = lock(&certificate.0);
        std::fs::write(&chain, leaf(&new).to_pem()).unwrap();
        source.renew(SystemTime::now() + REREAD_INTERVAL);
        assert_eq!(&source.current().cert[0][..], leaf(&old).der());
        std::fs::write(&key, new.private_key().to_secret_pem()).unwrap();
        source.renew(SystemTime::now() + REREAD_INTERVAL * 2);
        assert_eq!(&source.current().cert[0][..], leaf(&new).der());
    }
}
