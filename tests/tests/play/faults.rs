//! Stalls, outages and changing links.

use hindsight_game::sim::Inbox;
use hindsight_tests::{LINKS, on_link, watch};
use hindsight_tools::lab::{Lab, Step};

const FAULT_AT: f64 = 5.0;

/// How a stretch of play went.
#[derive(Debug, Default)]
struct Stretch {
    forced: usize,
    /// Ticks in which the player's move was not run on time.
    late_ticks: usize,
    ticks: usize,
    corrections: Option<[u64; 2]>,
    /// From the drawn world to the player's own time, summed over frames.
    lag_ms: f64,
    frames: f64,
}

impl Stretch {
    fn look(&mut self, lab: &Lab, step: Step) {
        let client = &lab.actors[0].client;
        match step {
            Step::Tick(tick) => {
                let moves = &lab.server.engine.resources.get::<Inbox>().moves;
                self.forced += moves.iter().filter(|next| next.input.is_none()).count();
                self.late_ticks += usize::from(moves.last().is_none_or(|last| last.tick != tick));
                self.ticks += 1;
            }
            Step::Frame(_) => {
                let count = client.net().stats().corrections;
                self.corrections.get_or_insert([count; 2])[1] = count;
                self.lag_ms +=
                    client.frame().own_time.since(client.frame().view_time) * 1000.0 / 60.0;
                self.frames += 1.0;
            }
        }
    }

    fn assert_is_like(&self, before: &Stretch) {
        println!("{before:?}\n{self:?}");
        let [first, last] = self.corrections.unwrap();
        assert_eq!((self.forced, last - first), (0, 0));
        assert!(self.late_ticks * 10 <= self.ticks);
        let (was, is) = (before.lag_ms / before.frames, self.lag_ms / self.frames);
        assert!(is < was * 1.1 + 20.0, "the delay went from {was} to {is} ms");
    }
}

fn circling(event: &str) -> String {
    format!(
        "seconds = 25\n[[player]]\nname = 'p'\nscript = [{{ hold = ['forward'], seconds = 9, turn_deg_s = 30 }}]\n\
         [[event]]\nat_s = {FAULT_AT}\n{event}"
    )
}

fn recovers(event: &str, seconds: f64) {
    for link in LINKS {
        let [mut before, mut soon, mut later] = [(); 3].map(|()| Stretch::default());
        let report = watch(
            &on_link(&circling(&format!("{event}\nseconds = {seconds}")), link),
            |lab, step, time| {
                assert!(
                    lab.server.engine.resources.get::<Inbox>().moves.len() <= 4,
                    "unbounded catch-up"
                );
                match time - FAULT_AT - seconds {
                    _ if time < FAULT_AT => before.look(lab, step),
                    1.5..3.5 => soon.look(lab, step),
                    3.5.. => later.look(lab, step),
                    _ => {}
                }
            },
        );
        soon.assert_is_like(&before);
        later.assert_is_like(&before);
        let player = &report.players["p"];
        assert_eq!(
            (player.connected, player.mispredictions, player.final_error_cm),
            (true, 0, 0.0)
        );
    }
}

#[test]
fn play_is_normal_soon_after_a_client_stall() {
    [0.5, 3.0, 8.0]
        .into_iter()
        .for_each(|seconds| recovers("kind = 'stall'\nplayer = 'p'", seconds));
}

#[test]
fn play_is_normal_soon_after_an_outage() {
    [0.5, 3.0, 8.0]
        .into_iter()
        .for_each(|seconds| recovers("kind = 'outage'\nplayer = 'p'", seconds));
}

#[test]
fn play_is_normal_soon_after_moves_were_held_back() {
    [0.5, 3.0]
        .into_iter()
        .for_each(|seconds| recovers("kind = 'hold_moves'\nplayer = 'p'", seconds));
}

#[test]
fn play_is_normal_soon_after_a_server_stall() {
    [2.0, 6.0].into_iter().for_each(|seconds| recovers("kind = 'server_stall'", seconds));
}

#[test]
fn the_clocks_follow_a_link_that_gets_much_worse_or_much_better() {
    let text = circling("kind = 'stall'\nplayer = 'p'\nseconds = 0");
    for (from, to) in [("perfect", "awful"), ("awful", "perfect"), ("average", "bad")] {
        let [mut usual, mut changed] = [(); 2].map(|()| Stretch::default());
        watch(&on_link(&text, to), |lab, step, _| usual.look(lab, step));
        let report = watch(&on_link(&text, from), |lab, step, time| {
            if time > FAULT_AT {
                lab.actors[0].link.set_profile(to.parse().unwrap());
            }
            if time > FAULT_AT + 10.0 {
                changed.look(lab, step);
            }
        });
        changed.assert_is_like(&usual);
        assert_eq!(report.players["p"].mispredictions, 0);
    }
}

#[test]
fn a_reload_pressed_in_an_outage_still_happens() {
    let text = "seconds = 8\n[[player]]\nname = 'p'\nscript = [{ hold = ['fire'], seconds = 0.5 }, { hold = [], seconds = 1.5 }, \
                { hold = ['reload'], seconds = 0.05 }, { hold = [], seconds = 99 }]\n\
                [[event]]\nat_s = 1.8\nkind = 'outage'\nplayer = 'p'\nseconds = 1.5";
    let mut magazines = Vec::new();
    let report = watch(&on_link(text, "bad"), |lab, _, _| {
        magazines.push(lab.actors[0].client.frame().hud.magazine)
    });
    assert!(report.players["p"].moves_forced > 0 && magazines.contains(&25));
    assert_eq!(magazines.last(), Some(&30));
}

#[test]
fn a_link_that_improves_gets_no_honest_shot_clamped() {
    for from in ["bad", "awful"] {
        let text =
            "seconds = 15\n[[player]]\nname = 'p'\nscript = [{ hold = ['fire'], seconds = 99 }]";
        let report = watch(&on_link(text, from), |lab, _, time| {
            if time > FAULT_AT {
                lab.actors[0].link.set_profile("perfect".parse().unwrap());
            }
        });
        assert!(report.players["p"].shots_accepted > 80 && report.players["p"].shots_clamped == 0);
    }
}
