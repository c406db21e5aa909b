//! Why a server or a client did not start.

use std::io;

use godot::global::Error as Code;
use godot::prelude::*;
use hindsight_net::dynamic::SchemaError;
use hindsight_net::transport::InvalidLinkProfile;
use hindsight_net::{InvalidConfig, InvalidTickRate};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("it is running already")]
    Running,
    #[error("{0}")]
    Scene(String),
    #[error(transparent)]
    Schema(#[from] SchemaError),
    #[error(transparent)]
    Config(#[from] InvalidConfig),
    #[error(transparent)]
    Rate(#[from] InvalidTickRate),
    #[error(transparent)]
    Link(#[from] InvalidLinkProfile),
    #[error("{0}: {1}")]
    Socket(String, io::Error),
    #[error("the shot log {0}: {1}")]
    Log(String, io::Error),
}

/// Prints an error, and gives Godot's code for it.
pub fn report(outcome: Result<(), Error>) -> Code {
    let Err(error) = outcome else { return Code::OK };
    godot_error!("Hindsight: {error}");
    match error {
        Error::Running => Code::ERR_ALREADY_IN_USE,
        Error::Socket(..) => Code::ERR_CANT_CREATE,
        Error::Log(..) => Code::ERR_FILE_CANT_WRITE,
        _ => Code::ERR_INVALID_PARAMETER,
    }
}

/// For a mistake that does not stop the match.
pub fn complain(outcome: Result<(), impl std::fmt::Display>) {
    if let Err(error) = outcome {
        godot_error!("Hindsight: {error}");
    }
}
