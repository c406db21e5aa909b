//! The file beside a model that names its joints and clips.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::Path;

use gltf::Document;
use serde::Deserialize;
use toml::Value;

use super::clip_names::Role;
use super::tree::Tree;
use super::{ErrorMessage, within_limit, words};
use crate::character::bone::{COUNT, NAMES};
use crate::gltf_file;

const MAX_BYTES: usize = 65_536;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Mapping {
    joints: BTreeMap<String, Value>,
    clips: BTreeMap<String, Value>,
}

impl Mapping {
    /// Empty if there is no such file.
    pub fn read(path: &Path) -> Result<Mapping, ErrorMessage> {
        let bytes = match gltf_file::read_limited(path) {
            Ok(bytes) => bytes,
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Mapping::default()),
            Err(error) => return Err(error.to_string()),
        };
        within_limit(bytes.len(), MAX_BYTES, "bytes")?;
        let text = str::from_utf8(&bytes).ok().filter(|text| !text.contains('\0'));
        let text = text.ok_or("it is not UTF-8 text; save it again as UTF-8")?;
        let mapping: Mapping = toml::from_str(text).map_err(|error| {
            let before = bytes.iter().take(error.span().map_or(0, |span| span.start));
            let line = 1 + before.filter(|&&byte| byte == b'\n').count();
            format!("line {line}: {}", error.message().replace(char::is_control, " "))
        })?;
        known_keys("joints", &mapping.joints, &NAMES)?;
        known_keys("clips", &mapping.clips, &Role::ALL.map(Role::key))?;
        Ok(mapping)
    }

    pub fn names_clips(&self) -> bool {
        !self.clips.is_empty()
    }

    /// The node that it gives for each of our bones.
    pub fn joints(&self, tree: &Tree) -> Result<[Option<usize>; COUNT], ErrorMessage> {
        // A mesh often shares a joint's name, so joints come first.
        let mut nodes: Vec<_> = tree.nodes.iter().enumerate().collect();
        nodes.sort_by_key(|(_, node)| !node.is_joint);
        let names: Vec<_> = nodes.iter().map(|(at, node)| (*at, node.name.as_deref())).collect();

        let mut found = [None; COUNT];
        for (bone, key) in NAMES.into_iter().enumerate() {
            let value = self.joints.get(key).filter(|value| value.as_str() != Some(""));
            let Some(value) = value else { continue };
            let node = look_up(value, &names).ok_or_else(|| {
                let joints = tree.listed_joints();
                format!("{key} = {} names no joint; the model has {joints}", shown(value))
            })?;
            if let Some(other) = found.iter().position(|&taken| taken == Some(node)) {
                return Err(format!("{} and {key} name the same joint", NAMES[other]));
            }
            found[bone] = Some(node);
        }
        Ok(found)
    }

    /// `None` if it says nothing of this role, and `Some(None)` if it turns the clip off.
    pub fn clip<'a>(
        &self,
        role: Role,
        document: &'a Document,
    ) -> Result<Option<Option<gltf::Animation<'a>>>, ErrorMessage> {
        let Some(value) = self.clips.get(role.key()) else { return Ok(None) };
        if value.as_bool() == Some(false) {
            return Ok(Some(None));
        }
        let names: Vec<_> = document.animations().map(|clip| (clip.index(), clip.name())).collect();
        let index = look_up(value, &names).ok_or_else(|| {
            let clips = words::listed(names.iter().map(|&(at, name)| words::label(name, at)));
            format!("{role} = {} names no clip; the model has {clips}", shown(value))
        })?;
        Ok(Some(document.animations().nth(index)))
    }
}

fn known_keys(
    table: &str,
    given: &BTreeMap<String, Value>,
    known: &[&str],
) -> Result<(), ErrorMessage> {
    match given.keys().find(|key| !known.contains(&key.as_str())) {
        Some(key) => Err(format!("[{table}] has no key {key:?}; choose from {}", known.join(", "))),
        None => Ok(()),
    }
}

/// Finds `value` in `names`: by exact name, else as `#index`, else by name ignoring case.
fn look_up(value: &Value, names: &[(usize, Option<&str>)]) -> Option<usize> {
    let wanted = value.as_str()?;
    let loosely = |name: &str| name.trim().eq_ignore_ascii_case(wanted.trim());
    let place = wanted.strip_prefix('#').and_then(|digits| digits.parse().ok());
    (names.iter().find(|(_, name)| *name == Some(wanted)))
        .or_else(|| names.iter().find(|(at, _)| Some(*at) == place))
        .or_else(|| names.iter().find(|(_, name)| name.is_some_and(loosely)))
        .map(|(at, _)| *at)
}

fn shown(value: &Value) -> String {
    match value.as_str() {
        Some(text) => format!("{text:?}"),
        None => format!("({}, where a name in quotes belongs)", value.type_str()),
    }
}
