//! The calls of Agones's REST API. Each blocks until the SDK answers, or for [`TIMEOUT`].

use std::env::{self, VarError};
use std::num::NonZero;
use std::time::Duration;

use serde_json::{Value, json};
use ureq::Agent;
use ureq::http::{Method, Request};

use crate::app::failure::Failure;

const PORT_VARIABLE: &str = "AGONES_SDK_HTTP_PORT";
const USUAL_PORT: u16 = 9358;
pub const TIMEOUT: Duration = Duration::from_secs(10);
/// Kubernetes keeps no larger object.
const MAX_ANSWER_BYTES: u64 = 2 << 20;

#[derive(Debug, thiserror::Error)]
pub enum SdkError {
    #[error(transparent)]
    Http(#[from] ureq::Error),
    #[error("its answer has no state")]
    NoState,
}

#[derive(Clone)]
pub struct Sdk {
    agent: Agent,
    port: u16,
}

impl Sdk {
    pub fn from_environment() -> Result<Sdk, Failure> {
        let port = match env::var(PORT_VARIABLE) {
            Err(VarError::NotPresent) => Some(USUAL_PORT),
            text => text.ok().and_then(|text| text.trim().parse().ok()).map(NonZero::get),
        };
        let refusal = || Failure::Usage(format!("{PORT_VARIABLE} must be a port, from 1 to 65535"));
        port.map(Sdk::new).ok_or_else(refusal)
    }

    pub fn new(port: u16) -> Sdk {
        // The SDK is always on this machine, whatever proxy the environment names or a reply points to.
        let config = Agent::config_builder().proxy(None).max_redirects(0);
        Sdk { agent: config.timeout_global(Some(TIMEOUT)).build().into(), port }
    }

    pub fn ready(&self) -> Result<(), SdkError> {
        self.send(Method::POST, "/ready", json!({}))
    }

    pub fn health(&self) -> Result<(), SdkError> {
        self.send(Method::POST, "/health", json!({}))
    }

    pub fn shutdown(&self) -> Result<(), SdkError> {
        self.send(Method::POST, "/shutdown", json!({}))
    }

    /// Agones puts `agones.dev/sdk-` in front of the key.
    pub fn annotate(&self, key: &str, value: &str) -> Result<(), SdkError> {
        self.send(Method::PUT, "/metadata/annotation", json!({ "key": key, "value": value }))
    }

    /// The GameServer must declare the counter. The API writes 64-bit numbers as strings.
    pub fn set_counter(&self, name: &str, count: usize, capacity: usize) -> Result<(), SdkError> {
        let body = json!({ "count": count.to_string(), "capacity": capacity.to_string() });
        self.send(Method::PATCH, &format!("/v1beta1/counters/{name}"), body)
    }

    pub fn is_allocated(&self) -> Result<bool, SdkError> {
        let mut answer = self.agent.get(self.url("/gameserver")).call()?;
        let body = answer.body_mut().with_config().limit(MAX_ANSWER_BYTES).read_to_vec()?;
        let server: Value = serde_json::from_slice(&body).unwrap_or_default();
        Ok(server["status"]["state"].as_str().ok_or(SdkError::NoState)? == "Allocated")
    }

    fn send(&self, method: Method, path: &str, body: Value) -> Result<(), SdkError> {
        let request = Request::builder().method(method).uri(self.url(path));
        let request = request.header("content-type", "application/json").body(body.to_string());
        let mut answer = self.agent.run(request.map_err(ureq::Error::from)?)?;
        // Reading it to its end lets the connection be used again.
        _ = answer.body_mut().with_config().limit(MAX_ANSWER_BYTES).read_to_vec();
        Ok(())
    }

    fn url(&self, path: &str) -> String {
        format!("http://localhost:{}{path}", self.port)
    }
}

impl SdkError {
    /// Whether the SDK may have acted on the call all the same.
    pub fn is_unanswered(&self) -> bool {
        match self {
            SdkError::Http(ureq::Error::StatusCode(_) | ureq::Error::ConnectionFailed) => false,
            SdkError::Http(ureq::Error::Io(error)) => {
                error.kind() != std::io::ErrorKind::ConnectionRefused
            }
            _ => true,
        }
    }
}
