//! `hindsight-lab rig`: lists a character's hitboxes and draws them over its mesh.
//!
//! It loads the rig, `sheet` renders it in several poses onto a canvas that is saved as a PNG,
//! and `listing` prints its hitboxes and clips.

mod listing;
mod sheet;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use hindsight_game::character::{Rig, RigError};

#[derive(Clone, Debug, clap::Args)]
pub struct Args {
    /// A skinned glTF or GLB file [default: the built-in humanoid]
    pub file: Option<PathBuf>,
    /// Where to write the picture [default: NAME-hitboxes.png in the current folder]
    #[arg(short, long, value_name = "PNG")]
    pub output: Option<PathBuf>,
    /// Print the list as one JSON object
    #[arg(long)]
    pub json: bool,
}

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error(transparent)]
    Rig(#[from] RigError),
    #[error("the picture is a PNG, so its name must end in .png, which {} does not", .0.display())]
    NotPng(PathBuf),
    #[error("cannot write {}: {cause}", path.display())]
    Picture { path: PathBuf, cause: io::Error },
    #[error("cannot print the list: {0}")]
    Print(io::Error),
}

pub fn run(args: &Args) -> Result<(), Error> {
    run_to(args, &mut io::stdout().lock())
}

fn run_to(args: &Args, out: &mut impl Write) -> Result<(), Error> {
    let path = args.output.clone().unwrap_or_else(|| default_output(args.file.as_deref()));
    // This check also prevents a typo from overwriting the model.
    if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("png")) {
        return Err(Error::NotPng(path));
    }
    let rig = args.file.as_deref().map_or_else(|| Ok(Rig::humanoid()), Rig::load)?;
    let written = sheet::draw(&rig).to_png().and_then(|png| std::fs::write(&path, png));
    written.map_err(|cause| Error::Picture { path: path.clone(), cause })?;

    let listing = listing::Listing::new(&rig, &path);
    let printed = if args.json { listing.write_json(out) } else { listing.write_table(out) };
    match printed {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Error::Print(error)),
        _ => Ok(()),
    }
}

fn default_output(file: Option<&Path>) -> PathBuf {
    let mut name = file.and_then(Path::file_stem).unwrap_or("humanoid".as_ref()).to_owned();
    name.push("-hitboxes.png");
    name.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_the_hitboxes_and_draws_them() {
        let folder = tempfile::tempdir().unwrap();
        let picture = folder.path().join("sheet.png");
        let mut out = Vec::new();
        run_to(&Args { file: None, output: Some(picture.clone()), json: true }, &mut out).unwrap();

        let listing: serde_json::Value = serde_json::from_slice(&out).unwrap();
        assert_eq!(listing["hitboxes"].as_array().unwrap().len(), 17);
        assert_eq!(listing["hitboxes"][4]["name"], "head");
        assert_eq!(listing["hitboxes"][4]["part"], "head");

        let file = std::fs::File::open(picture).unwrap();
        let mut reader = png::Decoder::new(file).read_info().unwrap();
        let mut pixels = vec![0; reader.output_buffer_size()];
        reader.next_frame(&mut pixels).unwrap();
        let red = pixels.chunks(3).filter(|rgb| rgb[0] > 150 && rgb[1] < 100 && rgb[2] < 100);
        assert!(red.count() > 5000, "each pose shows a red head");
    }

    #[test]
    fn the_model_is_never_overwritten() {
        let folder = tempfile::tempdir().unwrap();
        let model = folder.path().join("hero.glb");
        std::fs::write(&model, "precious").unwrap();
        let args = Args { file: Some(model.clone()), output: Some(model.clone()), json: false };
        assert!(matches!(run_to(&args, &mut Vec::new()), Err(Error::NotPng(_))));
        assert_eq!(std::fs::read(model).unwrap(), b"precious");
    }

    #[test]
    fn the_picture_goes_in_the_current_folder() {
        let name = default_output(Some(Path::new("models/hero-0.3.glb")));
        assert_eq!(name, Path::new("hero-0.3-hitboxes.png"));
    }
}
