//! Builds the addon for this system, and writes it to `addons/hindsight` in a Godot project.
//! Libraries that are there for other systems stay.

use std::env;
use std::env::consts::{ARCH, DLL_PREFIX, DLL_SUFFIX, OS};
use std::error::Error;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

fn main() -> ExitCode {
    let arguments: Vec<PathBuf> = env::args_os().skip(1).map(PathBuf::from).collect();
    let [project] = &arguments[..] else {
        eprintln!("Give the folder of a Godot project.");
        return ExitCode::from(2);
    };
    match pack(project) {
        Ok(addon) => {
            println!("Wrote {}", addon.display());
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("No addon was written to {}: {error}", project.display());
            ExitCode::FAILURE
        }
    }
}

fn pack(project: &Path) -> Result<PathBuf, Box<dyn Error>> {
    if !project.join("project.godot").is_file() {
        return Err("it has no project.godot".into());
    }
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let target = env::var_os("CARGO_TARGET_DIR").map_or(source.join("target"), PathBuf::from);
    let mut build = Command::new(env!("CARGO"));
    build.args(["build", "--locked", "--release", "--package", "hindsight-godot"]);
    build.arg("--manifest-path").arg(source.join("Cargo.toml")).arg("--target-dir").arg(&target);
    if !build.status()?.success() {
        return Err("the library did not build".into());
    }

    let addon = project.join("addons/hindsight");
    let libraries = addon.join(format!("{OS}-{ARCH}"));
    fs::create_dir_all(&libraries)?;
    let library = format!("{DLL_PREFIX}hindsight_godot{DLL_SUFFIX}");
    // An open editor has the old file mapped, and writing into that would crash it.
    let unfinished = libraries.join("unfinished");
    fs::copy(target.join("release").join(&library), &unfinished)?;
    fs::rename(unfinished, libraries.join(library))?;
    for file in ["hindsight.gdextension", "NOTICE", "LICENSE-APACHE", "LICENSE-MIT"] {
        fs::copy(source.join(file), addon.join(file))?;
    }
    register(project)?;
    Ok(addon)
}

/// Lists the addon where the editor does, so that it is loaded from the start. A headless import
/// that comes upon an extension by itself crashes as it exits.
fn register(project: &Path) -> io::Result<()> {
    const LINE: &str = "res://addons/hindsight/hindsight.gdextension";
    fs::create_dir_all(project.join(".godot"))?;
    let path = project.join(".godot/extension_list.cfg");
    let mut list = File::options().create(true).append(true).read(true).open(path)?;
    let is_listed = io::read_to_string(&list)?.lines().any(|line| line == LINE);
    if is_listed { Ok(()) } else { writeln!(list, "{LINE}") }
}
