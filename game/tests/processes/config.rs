//! The config file.

use std::fs;

use crate::process::{Ended, Process, command, serve};

const RELEASE_0_1: &str = include_str!("config-0.1.toml");
const FLOOR: &str = "v -9 0 -9\nv -9 0 9\nv 9 0 9\nv 9 0 -9\nf 1 2 3 4\n";

/// Runs in a folder with these files in its `etc`.
fn run_with(files: &[(&str, &[u8])], arguments: &str) -> Ended {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("etc")).unwrap();
    for (name, bytes) in files {
        fs::write(folder.path().join("etc").join(name), bytes).unwrap();
    }
    let arguments = format!("{arguments} --config etc/a.toml --seconds 0.1 --json");
    Process::of(command(&arguments).current_dir(&folder)).wait()
}

#[test]
fn the_first_releases_config_opens_as_windows_saves_it_too_and_flags_override_it() {
    let joined = |name| format!("joined player=1 name=\"{name}\"");
    let windows = format!("\u{feff}{}", RELEASE_0_1.replace("\r", "").replace('\n', "\r\n"));
    let ended = run_with(&[("a.toml", RELEASE_0_1.as_bytes())], "host --headless");
    assert_eq!((ended.figure("players_joined"), ended.logged(&joined("keeper"))), (3.0, 1));
    let ended =
        run_with(&[("a.toml", windows.as_bytes())], "host --headless --bots 0 --name other");
    assert_eq!((ended.figure("players_joined"), ended.logged(&joined("other"))), (1.0, 1));
}

#[test]
fn the_bare_command_does_not_listen_where_a_config_says() {
    let ended = run_with(&[("a.toml", RELEASE_0_1.as_bytes())], "--headless");
    assert_eq!(ended.succeeded().out.len(), 1, "{ended:?}");
}

#[test]
fn paths_start_at_the_file_and_those_of_flags_at_the_working_folder() {
    let config = b"[game]\nlevel = 'floor.obj'\n[server]\ntoken_secret = 'key'";
    let files = [("a.toml", &config[..]), ("floor.obj", FLOOR.as_bytes()), ("key", &[b'7'; 64])];
    let serve = |flags| run_with(&files, &format!("serve --bind 127.0.0.1:0 {flags}"));
    serve("").succeeded();
    serve("--level etc/floor.obj --password replaces-the-secret").succeeded();
    serve("--level floor.obj").failed_with("floor.obj");
}

#[test]
fn the_level_in_a_config_binds_a_guest_unless_a_rotation_moves_on_from_it() {
    let (_server, address) = serve("");
    let join = |config: &str, flags| {
        run_with(&[("a.toml", config.as_bytes())], &format!("join {address} --headless {flags}"))
    };
    let fixed = "[game]\nlevel = 'arena'";
    let rotating = format!("{fixed}\n[server]\nrotation = ['arena', 'flat']");
    join(fixed, "").failed_with("`level` in the config");
    join(&rotating, "").succeeded();
    join(&rotating, "--level arena").failed_with("another level");
}

#[test]
fn a_rotation_flag_may_have_spaces_and_a_trailing_comma_and_may_be_repeated() {
    let serve = |lists: &[&str]| {
        let mut command = command("serve --bind 127.0.0.1:0 --seconds 0.1");
        command.args(lists.iter().flat_map(|list| ["--rotation", list]));
        Process::of(&mut command).wait()
    };
    serve(&["flat, flat ,"]).succeeded();
    serve(&["missing.obj", "flat"]).failed_with("missing.obj");
    serve(&["flat", "missing.obj"]).failed_with("missing.obj");
}

#[test]
fn a_bad_config_is_one_line() {
    let huge = vec![b'#'; 70_000];
    for (bytes, cause) in [
        (&b"\xef\xbb\xbf[server]\r\n\r\nbost = 3\r\n"[..], "line 3: unknown key `bost`"),
        (b"[sever]\n", "line 1: unknown key `sever`"),
        (b"[server]\nbots = 'many'", "line 2, `bots`"),
        (b"[server\n", "line 1"),
        (b"\xff\xfe[\0", "not UTF-8"),
        (&huge, "larger than"),
    ] {
        run_with(&[("a.toml", bytes)], "--headless").failed_with(cause);
    }
}
