//! The tutorial and the engines' pages show the programs that are tested.

use std::fs;
use std::path::Path;

#[test]
fn the_tutorials_blocks_are_the_tutorial_example() {
    let page = include_str!("../../docs/tutorial.md").replace('\r', "");
    let blocks = page.split("```rust\n").skip(1).filter_map(|rest| rest.split("```").next());
    let example = include_str!("../../net/examples/tutorial.rs").replace('\r', "");
    assert_eq!(blocks.collect::<Vec<_>>().join("\n"), example);
}

fn read(path: &str) -> String {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path);
    fs::read_to_string(path).unwrap().replace('\r', "")
}

/// The blocks of a page that have this title.
fn blocks(page: &str, title: &str) -> Vec<String> {
    let page = read(&format!("docs/{page}.md"));
    let start = format!(" title=\"{title}\"\n");
    let found = page.split(&start).skip(1).filter_map(|rest| rest.split("```").next());
    found.map(str::to_owned).collect()
}

#[test]
fn the_pages_for_bevy_and_godot_hold_their_whole_demos_in_under_150_lines() {
    for (engine, files) in
        [("bevy", ["src/game.rs", "src/main.rs"]), ("godot", ["player.gd", "main.gd"])]
    {
        let shown = files.map(|file| blocks(engine, file).join("\n"));
        assert_eq!(shown, files.map(|file| read(&format!("net/{engine}/demo/{file}"))));
        assert!(shown.concat().lines().count() < 150, "{engine}");
    }
}

#[test]
fn the_pages_for_c_and_c_sharp_show_parts_of_their_examples() {
    for (page, folder, file) in
        [("c", "c/examples", "duel.c"), ("csharp", "csharp/Duel", "Program.cs")]
    {
        let (example, shown) = (read(&format!("net/{folder}/{file}")), blocks(page, file));
        assert!(shown.len() > 3 && example.lines().count() < 200, "{page}");
        shown.iter().for_each(|block| assert!(example.contains(block), "{file} lacks:\n{block}"));
    }
}

#[test]
fn each_package_holds_the_licences() {
    for package in [
        "engine",
        "game",
        "tools",
        "net",
        "net/derive",
        "net/bevy",
        "net/c",
        "net/godot",
        "net/web",
    ] {
        for licence in ["LICENSE-APACHE", "LICENSE-MIT"] {
            assert!(read(&format!("{package}/{licence}")) == read(licence), "{package}/{licence}");
        }
    }
}
