//! Proof that a client can receive at the address that it claims, with no state on the server.

use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use crate::connection::crypto::{self, Key};

const LIFETIME: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Cookie {
    pub issued_us: u64,
    pub tag: [u8; 16],
}

pub(super) struct CookieKey(Key);

impl CookieKey {
    pub fn random() -> Self {
        Self(crypto::random())
    }

    pub fn issue(&self, address: SocketAddr, attempt: u64, now: Duration) -> Cookie {
        let issued_us = now.as_micros() as u64;
        Cookie { issued_us, tag: self.tag(b"join", address, [attempt, issued_us]) }
    }

    /// Returns when the cookie was issued, if it has not expired and was issued for this address
    /// and attempt.
    pub fn check(
        &self,
        cookie: Cookie,
        address: SocketAddr,
        attempt: u64,
        now: Duration,
    ) -> Option<Duration> {
        let issued = Duration::from_micros(cookie.issued_us);
        let expected: [u8; 16] = self.tag(b"join", address, [attempt, cookie.issued_us]);
        (now.checked_sub(issued)? <= LIFETIME && crypto::same(&expected, &cookie.tag))
            .then_some(issued)
    }

    pub fn tag<const N: usize>(
        &self,
        purpose: &[u8; 4],
        address: SocketAddr,
        numbers: [u64; 2],
    ) -> [u8; N] {
        let ip = match address.ip() {
            IpAddr::V4(ip) => ip.to_ipv6_mapped(),
            IpAddr::V6(ip) => ip,
        };
        let port = address.port().to_le_bytes();
        let numbers = numbers.map(u64::to_le_bytes);
        let mac = crypto::mac(&self.0, &[purpose, &ip.octets(), &port, numbers.as_flattened()]);
        std::array::from_fn(|index| mac[index])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cookie_is_good_for_one_address_one_attempt_one_server_and_ten_seconds() {
        let s = Duration::from_secs;
        let key = CookieKey::random();
        let here = "127.0.0.1:1".parse().unwrap();
        let cookie = key.issue(here, 7, s(5));
        assert_eq!(key.check(cookie, here, 7, s(15)), Some(s(5)));
        assert_eq!(key.check(cookie, here, 7, s(16)), None);
        assert_eq!(key.check(cookie, here, 8, s(5)), None);
        assert_eq!(key.check(cookie, "127.0.0.1:2".parse().unwrap(), 7, s(5)), None);
        assert_eq!(key.check(cookie, "127.0.0.2:1".parse().unwrap(), 7, s(5)), None);
        assert_eq!(key.check(Cookie { issued_us: 6_000_000, ..cookie }, here, 7, s(6)), None);
        assert_eq!(CookieKey::random().check(cookie, here, 7, s(5)), None);
    }
}
