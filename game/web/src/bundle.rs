//! Makes the page's folder: `bundle MODULE FOLDER`, with `cargo metadata` on standard input.

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;
use wasm_bindgen_cli_support::Bindgen;

type Outcome<T> = Result<T, Box<dyn Error>>;

fn main() -> Outcome<()> {
    let arguments: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let [module, folder] = &arguments[..] else { return Err("usage: bundle MODULE FOLDER".into()) };
    let mut bindgen = Bindgen::new();
    bindgen.input_path(module).out_name("game").web(true)?.typescript(true);
    let mut output = bindgen.remove_name_section(true).generate_output()?;
    output.emit(folder)?;

    // The module imports miniquad's functions from "env", which no browser can resolve. They are in a
    // global of miniquad's script, so a small module passes them on.
    let imports = output.wasm().imports.iter().filter(|import| import.module == "env");
    let names: Vec<_> = imports.map(|import| import.name.as_str()).collect();
    let exports = format!("export const {{ {} }} = importObject.env;\n", names.join(", "));
    fs::write(folder.join("miniquad-imports.js"), exports)?;
    let loader = fs::read_to_string(folder.join("game.js"))?;
    fs::write(
        folder.join("game.js"),
        loader.replace(r#"from "env""#, r#"from "./miniquad-imports.js""#),
    )?;

    // A compressed download does not say how long it will be, and the loading bar needs to know.
    let bytes = fs::metadata(folder.join("game_bg.wasm"))?.len();
    fs::write(folder.join("size.js"), format!("export const MODULE_BYTES = {bytes};\n"))?;

    let miniquad = source_of("miniquad", &serde_json::from_reader(std::io::stdin().lock())?)?;
    fs::copy(miniquad.join("js/gl.js"), folder.join("miniquad.js"))?;
    fs::copy(miniquad.join("LICENSE-MIT"), folder.join("miniquad-licence.txt"))?;
    Ok(())
}

fn source_of(name: &str, metadata: &Value) -> Outcome<PathBuf> {
    let mut packages = metadata["packages"].as_array().into_iter().flatten();
    let manifest =
        packages.find(|it| it["name"] == name).and_then(|it| it["manifest_path"].as_str());
    let folder = manifest.and_then(|manifest| Path::new(manifest).parent());
    Ok(folder.ok_or(format!("cargo does not list {name}"))?.into())
}
