//! `join` with nothing but an address, and a rotation from a config file.

use std::path::Path;

use crate::process::{Ended, Process, command, start};

fn join(address: &str, cache: &Path, flags: &str) -> Ended {
    let mut command = command(&format!("join {address} --headless --json {flags}"));
    Process::of(command.arg("--cache").arg(cache)).wait()
}

fn files_in(folder: &Path) -> usize {
    folder.read_dir().unwrap().count()
}

#[test]
fn a_guest_follows_a_rotation_of_files_that_it_does_not_have() {
    let [folder, cache] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let floor = "v -9 0 -9\nv 9 0 -9\nv 9 0 9\nv -9 0 9\nf 4 3 2 1\n";
    let config = "[server]\nrotation = ['one.obj', 'two.obj']\nbots = 1\n[match]\n\
        warm_up_seconds = 1\ncountdown_seconds = 0\nround_seconds = 1\nresults_seconds = 1";
    for (name, text) in
        [("one.obj", floor), ("two.obj", &floor.replace('9', "8")), ("it.toml", config)]
    {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    let mut serve = command("serve --bind 127.0.0.1:0 --config");
    let mut server = Process::of(serve.arg(folder.path().join("it.toml")));
    let address = server.address();

    join(&address, cache.path(), "--max-download-mb 0").failed_with("too large");
    assert_eq!(files_in(cache.path()), 0);
    assert_eq!(join(&address, cache.path(), "--seconds 6").figure("mispredictions"), 0.0);
    assert_eq!(files_in(cache.path()), 2);
}

#[test]
#[ignore = "needs HINDSIGHT_SAMPLES"]
fn a_friend_joins_a_real_level_and_rig_with_nothing_but_the_address() {
    let samples = std::env::var("HINDSIGHT_SAMPLES").unwrap();
    let files = format!("--level {samples}/levels/dungeon.obj --rig {samples}/rigs/CesiumMan.glb");
    let mut server = start(&format!("serve --bind 127.0.0.1:0 {files}"));
    let (address, cache) = (server.address(), tempfile::tempdir().unwrap());

    let other_rig = format!("--rig {samples}/rigs/mannequiny-0.3.0.glb --log off");
    join(&address, cache.path(), &other_rig).failed_with("another rig");
    let [first, second] = [(); 2].map(|()| join(&address, cache.path(), "--seconds 2"));
    assert!(first.figure("distance_m") > 1.0 && first.figure("mispredictions") == 0.0);
    assert_eq!(files_in(cache.path()), 2);
    assert!(second.figure("bytes_down") * 10.0 < first.figure("bytes_down"));
}
