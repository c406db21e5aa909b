//! Who may join: passwords, token secrets and tokens.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use blake2::{Blake2s256, Digest};
use hindsight_net::{Access, Credential, Token};

use super::cli::IssueToken;
use super::clock::{Clock, unix_time};
use super::config::{Config, read_text};
use super::failure::Failure;

const LOCAL_TOKEN_LIFE: Duration = Duration::from_secs(60);

type Secret = [u8; 32];

/// How a server authenticates players. Its own bots and host get their credentials from this too.
#[derive(Clone)]
pub enum Admission {
    Open,
    Password(String),
    /// `epoch` is the Unix time at which the server's clock read zero.
    Tokens {
        secret: Secret,
        clock: Clock,
        epoch: Duration,
    },
}

impl Admission {
    pub fn of(config: &Config, clock: Clock) -> Result<Admission, Failure> {
        let audience = config.server.token_audience.as_deref();
        match (&config.game.password, &config.server.token_secret) {
            (_, None) if audience.is_some() => {
                Err(Failure::Usage("--token-audience needs --token-secret".into()))
            }
            (None, None) => Ok(Admission::Open),
            (Some(password), None) => Ok(Admission::Password(password.clone())),
            (None, Some(path)) => {
                let epoch = unix_time().saturating_sub(clock.now());
                Ok(Admission::Tokens { secret: secret_for(path, audience)?, clock, epoch })
            }
            (Some(_), Some(_)) => {
                Err(Failure::Usage("a server takes a password or a token secret, not both".into()))
            }
        }
    }

    pub fn access(&self) -> Access {
        match self {
            Admission::Open => Access::open(),
            Admission::Password(password) => Access::password(password),
            Admission::Tokens { secret, epoch, .. } => Access::tokens(*secret, *epoch),
        }
    }

    pub fn credential(&self) -> Credential {
        match self {
            Admission::Open => Credential::none(),
            Admission::Password(password) => Credential::password(password),
            Admission::Tokens { secret, clock, epoch } => {
                Credential::token(Token::issue(secret, 0, *epoch + clock.now() + LOCAL_TOKEN_LIFE))
            }
        }
    }
}

pub fn issue(flags: &IssueToken) -> Result<Token, Failure> {
    let secret = secret_for(&flags.token_secret, flags.token_audience.as_deref())?;
    Ok(Token::issue(&secret, flags.user, unix_time() + flags.seconds))
}

/// Each audience has a secret of its own, so a token for one server of a fleet opens no other.
fn secret_for(path: &Path, audience: Option<&str>) -> Result<Secret, Failure> {
    let shared = read_secret(path)?;
    let derive = |name| Blake2s256::new_with_prefix(shared).chain_update(name).finalize().into();
    Ok(audience.map_or(shared, derive))
}

/// Never replaces a file: a running server may depend on it.
pub fn write_secret(path: &Path) -> Result<(), Failure> {
    let write = || {
        let mut secret = Secret::default();
        getrandom::fill(&mut secret).map_err(|error| io::Error::other(error.to_string()))?;
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        writeln!(options.write(true).create_new(true).open(path)?, "{}", hex::encode(secret))
    };
    write().map_err(|error| bad_secret(path, error.to_string()))
}

fn read_secret(path: &Path) -> Result<Secret, Failure> {
    let text = read_text(path).map_err(|cause| bad_secret(path, cause))?;
    hex::FromHex::from_hex(text.trim()).map_err(|_| {
        bad_secret(path, "it must hold 64 hexadecimal digits, as `hindsight secret` writes".into())
    })
}

fn bad_secret(path: &Path, cause: String) -> Failure {
    Failure::File { what: "token secret", path: path.into(), cause }
}
