//! A client's session, outside a browser.

use std::net::{SocketAddr, UdpSocket};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use hindsight_net::transport::route;
use wtransport::config::{DnsLookupFuture, DnsResolver};
use wtransport::endpoint::endpoint_side::Client;
use wtransport::tls::Sha256Digest;
use wtransport::{ClientConfig, Connection, Endpoint};

use super::quic;
use super::runtime::RuntimeThread;
use crate::{CertificateHash, Error, SessionState, SessionWatch, lock};

pub struct Connector {
    url: String,
    local: SocketAddr,
    connection: Arc<Mutex<Option<Connection>>>,
    endpoint: Arc<Endpoint<Client>>,
    runtime: RuntimeThread,
}

/// Gives the address that the socket was bound for, whatever else the name may have.
#[derive(Debug)]
struct Resolved(SocketAddr);

impl DnsResolver for Resolved {
    fn resolve(&self, _host: &str) -> std::pin::Pin<Box<dyn DnsLookupFuture>> {
        Box::pin(std::future::ready(Ok(Some(self.0))))
    }
}

impl Connector {
    pub fn new(server: &str, hashes: &[CertificateHash]) -> Result<Connector, Error> {
        Connector::bound_to(route(server)?.0, server, hashes)
    }

    pub fn bound_to(
        local: SocketAddr,
        server: &str,
        hashes: &[CertificateHash],
    ) -> Result<Connector, Error> {
        let config = ClientConfig::builder().with_bind_socket(UdpSocket::bind(local)?);
        let config = match hashes {
            [] => config.with_native_certs(),
            _ => config
                .with_server_certificate_hashes(hashes.iter().map(|it| Sha256Digest::new(it.0))),
        };
        let mut config = config.dns_resolver(Resolved(route(server)?.1)).build();
        config.quic_config_mut().transport_config(Arc::new(quic::transport_config()));
        let runtime = RuntimeThread::start("webtransport")?;
        let endpoint = {
            let _on_that_runtime = runtime.handle.enter();
            Arc::new(Endpoint::client(config)?)
        };
        let url = format!("https://{server}/");
        Ok(Connector {
            url,
            local: endpoint.local_addr()?,
            connection: Arc::default(),
            endpoint,
            runtime,
        })
    }

    pub fn open(&mut self, watch: SessionWatch) {
        let url = self.url.clone();
        let endpoint = self.endpoint.clone();
        let current = self.connection.clone();
        self.runtime.handle.spawn(async move {
            let connection = match endpoint.connect(url).await {
                Ok(connection) => connection,
                Err(error) => return watch.set(SessionState::Closed(error.to_string())),
            };
            *lock(&current) = Some(connection.clone());
            watch.set(SessionState::Open);
            loop {
                match connection.receive_datagram().await {
                    Ok(datagram) => watch.inbox().push((), &datagram, Instant::now()),
                    Err(error) => return watch.set(SessionState::Closed(error.to_string())),
                }
            }
        });
    }

    pub fn send(&mut self, datagram: &[u8]) {
        if let Some(connection) = &*lock(&self.connection) {
            let _lost_if_it_fails = connection.send_datagram(datagram);
        }
    }

    pub fn local_addr(&self) -> SocketAddr {
        self.local
    }
}

impl Drop for Connector {
    fn drop(&mut self) {
        self.runtime.stop_after(quic::close(self.endpoint.clone()));
    }
}
