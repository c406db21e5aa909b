//! The config file.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use hindsight_game::bindings::Bindings;
use hindsight_game::movement::Tuning;
use hindsight_game::preferences::Preferences;
use hindsight_game::sim::MatchRules;
use serde::Deserialize;

use super::failure::Failure;
use super::options::{GameOptions, PlayerOptions, ServerOptions};

const MAX_BYTES: usize = 64 * 1024;

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub game: GameOptions,
    pub server: ServerOptions,
    #[serde(rename = "match")]
    pub rules: MatchRules,
    pub movement: Tuning,
    pub player: PlayerOptions,
    pub window: WindowOptions,
    pub keys: Bindings,
}

/// Parsed even in builds without a window, so that the same config file works in every build.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table")]
pub struct WindowOptions {
    pub sensitivity: Option<f32>,
    pub fov_degrees: Option<f32>,
    pub volume: Option<f32>,
    pub invert_y: Option<bool>,
}

impl WindowOptions {
    pub fn preferences(self) -> Preferences {
        let WindowOptions { sensitivity, fov_degrees, volume, .. } = self;
        Preferences { sensitivity, fov_degrees, volume }
    }
}

impl Config {
    /// Paths in the result are as written in the file, and so are relative to the file's folder.
    pub fn load(path: &Path) -> Result<Config, Failure> {
        let config = read_text(path).and_then(|text| Config::parse(&text));
        config.map_err(|cause| Failure::File { what: "config", path: path.into(), cause })
    }

    fn parse(text: &str) -> Result<Config, String> {
        let config: Config = toml::from_str(text).map_err(|error| locate(&error, text))?;
        config.movement.validate().map_err(|error| format!("in [movement], {error}"))?;
        config.window.preferences().check().map_err(|error| format!("in [window], {error}"))?;
        Ok(config)
    }
}

/// Reads a small UTF-8 file, and removes any byte-order mark.
pub fn read_text(path: &Path) -> Result<String, String> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| error.to_string())?;
    if bytes.len() > MAX_BYTES {
        return Err(format!("it is larger than the limit of {MAX_BYTES} bytes"));
    }
    let text = String::from_utf8(bytes).map_err(|_| "it is not UTF-8 text; save it as that")?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

/// Formats a TOML error with its line number and key. It does not quote the line, which may hold a
/// password.
fn locate(error: &toml::de::Error, text: &str) -> String {
    let message = error.message();
    let Some(before) = error.span().and_then(|span| text.get(..span.start)) else {
        return message.to_owned();
    };
    let line = before.matches('\n').count() + 1;
    match before.rsplit('\n').next().and_then(|start| start.split_once('=')) {
        Some((key, _)) => format!("line {line}, `{}`: {message}", key.trim()),
        None => format!(
            "line {line}: {}",
            message
                .replace("unknown field", "unknown key")
                .replace("unknown variant", "unknown key")
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_key_is_named_with_its_line_in_every_table() {
        for table in ["game", "server", "match", "movement", "player", "window", "keys"] {
            let error = Config::parse(&format!("# é\r\n[{table}]\r\n\r\nspeeed = 1\r\n"));
            assert!(error.unwrap_err().starts_with("line 4: unknown key `speeed`"), "{table}");
        }
    }

    #[test]
    fn a_bad_value_is_named_by_its_key() {
        for (text, expected) in [
            ("[server]\nbots = -1", "line 2, `bots`"),
            ("[game]\nlink = \"dire\"", "line 2, `link`: unknown link profile"),
            ("[movement]\ngravity = nan", "gravity must be from"),
            ("[window]\nsensitivity = nan", "sensitivity must be from"),
            ("[window]\nfov_degrees = 10", "fov_degrees must be from"),
            ("[window]\nvolume = 11", "volume must be from 0 to 1"),
            ("[keys]\njump = 'escape'", "line 2, `jump`: \"escape\" cannot be bound"),
            ("[keys]\njump = ['space', 'ц']", "line 2, `jump`: \"ц\" cannot be bound"),
            ("[keys]\njump = 4", "a key's name in quotes"),
            ("[keys]\njump = 'j'\nuse = 'J'", "\"j\" is bound to two controls"),
        ] {
            let error = Config::parse(text).unwrap_err();
            assert!(error.contains(expected), "{error}");
        }
    }
}
