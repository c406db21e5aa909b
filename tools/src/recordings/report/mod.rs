//! `hindsight-lab report`: one page that needs no network.

mod data;
mod detail;
mod levels;

use std::path::{Path, PathBuf};

use hindsight_game::recording::Fault;
use hindsight_game::recording::format::Reader;

use super::log_file::LogFile;
use crate::commands::{Outcome, print};

const PAGE: &str = include_str!("page.html");
const STYLE: &str = include_str!("page.css");
const SCRIPTS: [&str; 23] = [
    include_str!("dom.js"),
    include_str!("numbers.js"),
    include_str!("vectors.js"),
    include_str!("canvas.js"),
    include_str!("match.js"),
    include_str!("address.js"),
    include_str!("sort.js"),
    include_str!("table.js"),
    include_str!("search.js"),
    include_str!("summary.js"),
    include_str!("shots.js"),
    include_str!("corrections.js"),
    include_str!("players.js"),
    include_str!("chart.js"),
    include_str!("links.js"),
    include_str!("scene.js"),
    include_str!("camera.js"),
    include_str!("level.js"),
    include_str!("drawing.js"),
    include_str!("labels.js"),
    include_str!("gestures.js"),
    include_str!("view.js"),
    include_str!("page.js"),
];

#[derive(clap::Args)]
pub struct Args {
    /// A recording, or any game's shot log
    file: PathBuf,
    /// Where to write the page [default: beside the file, with .html added]
    #[arg(short, long, value_name = "OUT.html")]
    output: Option<PathBuf>,
}

pub fn run(args: &Args) -> Outcome {
    let output = args.output.clone().unwrap_or_else(|| args.file.with_added_extension("html"));
    if is_precious(&output) {
        let path = output.display();
        return Err(format!("{path} exists and is not a web page, so it was left alone").into());
    }
    let file = LogFile::read(&args.file, |_| true)?;
    let title = args.file.file_name().unwrap_or_default().to_string_lossy();
    let written = std::fs::write(&output, page(&file, &title)?);
    written.map_err(|error| format!("cannot write {}: {error}", output.display()))?;
    if output.is_file() {
        print(format_args!("wrote {}, with {} shots", output.display(), file.log.shots.len()))?;
    }
    file.close()
}

fn is_precious(path: &Path) -> bool {
    let is_html = path.extension().is_some_and(|it| it == "html" || it == "htm");
    let has_contents = path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0);
    has_contents && (!is_html || matches!(Reader::open(path), Ok(_) | Err(Fault::ShotLog)))
}

fn page(file: &LogFile, title: &str) -> std::io::Result<String> {
    // Only `<` can end a script element, and JSON has it only inside strings.
    let data = data::gather(file, title)?.to_string().replace('<', "\\u003c");
    let page = PAGE.replacen("/*style*/", STYLE, 1).replacen("/*script*/", &SCRIPTS.join("\n"), 1);
    // Last, so that nothing from the recording is ever taken for a placeholder.
    Ok(page.replacen("/*data*/", &data, 1))
}
