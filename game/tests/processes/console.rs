//! The commands on a dedicated server's standard input.

use crate::process::{Process, command, join, serve_with_console};

#[test]
fn a_kicked_player_may_come_back_and_a_banned_one_may_not() {
    let (mut server, address) = serve_with_console("");
    let eve = join(&address, "--name eve");
    server.await_log("joined player=1");
    server.type_line("kick eve");
    eve.wait().failed_with("kicked");

    let eve = join(&address, "--name eve");
    server.await_log("joined player=2");
    server.type_line("  ban   eve \r");
    eve.wait().failed_with("banned");
    join(&address, "--name eve").wait().failed_with("banned");
    join(&address, "--name eve --spectate").wait().failed_with("banned");
    join(&address, "--name ann --seconds 0.2").wait().succeeded();
    server.type_line("quit");
    assert_eq!(server.wait().figure("players_joined"), 3.0);
}

#[test]
fn two_players_with_one_name_are_told_apart_by_number() {
    let (mut server, address) = serve_with_console("");
    let first = join(&address, "--name twin");
    server.await_log("joined player=1");
    let second = join(&address, "--name twin");
    server.await_log("joined player=2");
    let spectator = join(&address, "--name Sam --spectate");
    server.await_log("watching");
    server.type_line("players");
    server.await_output("2 playing, 1 watching");
    assert!(server.await_output("#2").starts_with("#2 \"twin (2)\" playing kills=0 deaths=0"));

    server.type_line("kick #2");
    second.wait().failed_with("kicked");
    server.type_line("quit");
    assert!(first.wait().figure("moves_sent") > 0.0);
    assert_eq!(spectator.wait().figure("moves_sent"), 0.0);
}

#[test]
fn the_level_changes_under_bots_and_guests_and_later_guests_must_have_the_new_one() {
    let (mut server, address) = serve_with_console("--bots 2");
    let mut guest = join(&address, "--name guest");
    server.await_log("joined player=3");
    server.type_line("level arena");
    server.await_log("changed level");
    join(&address, "").wait().failed_with("another level");
    join(&address, "--level arena --seconds 2").wait().succeeded();
    server.type_line("players");
    assert!(server.await_output("\"guest\"").contains("playing"));
    assert!(server.await_output("\"bot2\"").contains("playing"));
    server.type_line("quit");
    guest.await_log("the server closed");
    assert_eq!(guest.wait().figure("mispredictions"), 0.0);
    assert_eq!(server.wait().figure("players_joined"), 4.0);
}

#[test]
fn a_client_that_is_loading_is_logged_and_counted_as_such() {
    // At this rate the download does not end before the kick.
    let (mut server, address) = serve_with_console("--level field --budget 1000");
    let cache = tempfile::tempdir().unwrap();
    let mut slow = command(&format!("join {address} --headless --name slow --cache"));
    let slow = Process::of(slow.arg(cache.path()));
    assert!(server.await_log("connected, and loading").contains("slow"));
    server.type_line("players");
    server.await_output("0 playing, 0 watching, 1 loading, 0 away");
    server.type_line("kick slow");
    assert!(server.await_log("left while loading").contains("kicked"));
    slow.wait().failed_with("kicked");
}

#[test]
fn a_bad_line_and_the_end_of_the_input_change_nothing() {
    let (mut server, address) = serve_with_console("");
    for (line, cause) in [
        (&b"dance"[..], "\"dance\" is not a command"),
        (b"kick", "needs more: kick NAME"),
        (b"ban ", "needs more: ban NAME"),
        (b"level", "needs more: level FILE"),
        (b"quit now", "\"quit now\" is not a command"),
        (b"ban nobody", "nobody is called"),
        (b"level missing.obj", "missing.obj"),
        (b"\xff\x1b[2J", "\\u{1b}[2J"),
        (&[&[b' '; 5000][..], b"quit"].concat(), "at most 4096 bytes"),
    ] {
        server.type_line(line);
        server.await_log(cause);
    }
    server.end_input();
    join(&address, "--seconds 0.5").wait().succeeded();
}

#[test]
fn a_byte_order_mark_and_quotes_around_a_level_are_ignored() {
    let (mut server, _) = serve_with_console("");
    server.type_line("\u{feff}players");
    server.await_output("0 playing");
    for (line, name) in [("level \"flat\"", "\"flat\""), ("level 'arena'", "\"arena\"")] {
        server.type_line(line);
        server.await_output(&format!("changing level to {name}"));
    }
}
