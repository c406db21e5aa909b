//! A log's entries, gathered by player and by shot.

use std::collections::{BTreeMap, HashSet};
use std::io;

use super::entry::{Entry, Header, Link, VERSION};
use super::pose::Skeleton;
use super::shot::{Damage, LoggedShot, Who};
use crate::Tick;
use crate::protocol::{plain_name, plain_text};

/// Of the memory that a gathered log takes: about a million shots at humanoids.
const MAX_BYTES: usize = 1 << 30;
/// Of a reason, or of the words for what stopped a shot.
const MAX_TEXT_BYTES: usize = 512;

/// All that a log tells. Its texts are safe to print: no control character is left in them.
#[derive(Debug)]
#[non_exhaustive]
pub struct ShotLog {
    /// The server's settings.
    pub header: Header,
    /// How many ticks it covers.
    pub ticks: u32,
    /// By number.
    pub players: BTreeMap<u32, LoggedPlayer>,
    /// Those that were kept, in order of number.
    pub shots: Vec<LoggedShot>,
    /// The highest number of any shot, kept or not.
    pub shots_in_file: u32,
    /// How many entries its writer could not keep up with.
    pub lost: u64,
    /// Whether it was read to its end.
    pub ending: Ending,
}

/// One player of a log.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct LoggedPlayer {
    /// As it was given.
    pub name: String,
    /// The name, with the player's number added if another player has it too: "ann (2)".
    pub unique_name: String,
    /// When it entered the match.
    pub joined: Tick,
    /// When it left, and why.
    pub left: Option<(Tick, String)>,
    /// Of other players.
    pub kills: u32,
    /// The tick of each.
    pub deaths: Vec<Tick>,
    /// In order of time.
    pub links: Vec<Link>,
    /// The tick of each, and the name of its cause.
    pub corrections: Vec<(Tick, String)>,
}

/// How far a log could be read.
#[derive(Debug)]
#[non_exhaustive]
pub enum Ending {
    /// To its end.
    Complete,
    /// It stops short, through a crash or a full disk, or because the match is still being played.
    Cut,
    /// Up to this.
    Unreadable(ReadError),
}

/// What is wrong with a log. Each message follows the file's name.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReadError {
    /// The reader failed.
    #[error("cannot be read: {0}")]
    Io(io::Error),
    /// It is empty, or some other kind of file.
    #[error("is not a Hindsight shot log")]
    Foreign,
    /// It has this version of the format.
    #[error(
        "is a shot log of format version {0}, which is newer than this release's {VERSION}: update to open it"
    )]
    Newer(u64),
    /// It ends within its header.
    #[error("is cut short before the match begins")]
    NoMatch,
    /// A block fails its checksum, or holds a line that is no entry.
    #[error("is corrupt in the block at byte {offset}: {why}")]
    #[non_exhaustive]
    Damaged {
        /// Where the block begins.
        offset: u64,
        /// What is wrong with it.
        why: String,
    },
    /// Keep fewer of its shots.
    #[error("holds more than fits in {} MiB of memory, which is the limit", MAX_BYTES >> 20)]
    TooLarge,
}

impl ShotLog {
    /// Gathers the entries that follow `header`, and keeps the shots for which `keep` holds.
    pub fn gather(
        header: Header,
        entries: impl IntoIterator<Item = Entry>,
        mut keep: impl FnMut(&LoggedShot) -> bool,
    ) -> ShotLog {
        let mut log = ShotLog {
            header: Header { release: plain_name(&header.release), ..header },
            ticks: 0,
            players: BTreeMap::new(),
            shots: Vec::new(),
            shots_in_file: 0,
            lost: 0,
            ending: Ending::Cut,
        };
        let mut shots = BTreeMap::new();
        let mut skeletons = HashSet::new();
        let mut bytes = 0;
        for entry in entries {
            if let Entry::Shot(mut shot) = entry {
                log.shots_in_file = log.shots_in_file.max(shot.number);
                shots.remove(&shot.number);
                if keep(&shot) {
                    bytes += tidy(&mut shot, &mut skeletons);
                    shots.insert(shot.number, shot);
                }
            } else {
                bytes += log.add(entry);
            }
            if bytes + log.players.len() * size_of::<LoggedPlayer>() > MAX_BYTES {
                log.ending = Ending::Unreadable(ReadError::TooLarge);
                break;
            }
        }
        log.shots = shots.into_values().map(|shot| *shot).collect();
        log.tell_players_apart();
        log
    }

    /// How long a match it covers.
    pub fn seconds(&self) -> f64 {
        self.header.seconds(self.ticks)
    }

    /// A player's [unique name](LoggedPlayer::unique_name).
    pub fn name(&self, player: u32) -> &str {
        self.players.get(&player).map_or("someone", |player| &player.unique_name)
    }

    /// The same for any target.
    pub fn name_of<'a>(&'a self, who: &'a Who) -> &'a str {
        match who {
            Who::Player(number) => self.name(*number),
            Who::Other(name) => name,
        }
    }

    /// Returns about how many bytes the entry takes.
    fn add(&mut self, entry: Entry) -> usize {
        let mut text_bytes = 0;
        let mut plain = |text: &str, clean: fn(&str) -> String| {
            let text = clean(text);
            text_bytes = text.capacity();
            text
        };
        match entry {
            Entry::Joined { tick, player, name } => {
                let joined = LoggedPlayer { joined: tick, ..LoggedPlayer::default() };
                let player = self.players.entry(player).or_insert(joined);
                player.name = plain(&name, plain_name);
                player.left = None;
            }
            Entry::Left { tick, player, why } => {
                self.player(player).left = Some((tick, plain(&why, plain_clause)));
            }
            Entry::Died { tick, player, killer } => {
                self.player(player).deaths.push(tick);
                if let Some(killer) = killer.filter(|&killer| killer != player) {
                    self.player(killer).kills += 1;
                }
            }
            Entry::Link(link) => self.player(link.player).links.push(link),
            Entry::Correction { tick, player, cause } => {
                self.player(player).corrections.push((tick, plain(&cause, plain_name)));
            }
            Entry::Time { tick } => self.ticks = self.header.elapsed(tick),
            Entry::Lost { entries } => self.lost = self.lost.saturating_add(entries),
            Entry::End => self.ending = Ending::Complete,
            Entry::Header(_) | Entry::Shot(_) | Entry::Unknown => {}
        }
        size_of::<Link>() + text_bytes
    }

    /// The entry of its join may have been lost.
    fn player(&mut self, number: u32) -> &mut LoggedPlayer {
        let joined = self.header.start_tick;
        self.players.entry(number).or_insert_with(|| LoggedPlayer { joined, ..Default::default() })
    }

    fn tell_players_apart(&mut self) {
        let mut counts = BTreeMap::<String, usize>::new();
        for (number, player) in &mut self.players {
            if player.name.is_empty() {
                player.name = format!("player{number}");
            }
            *counts.entry(player.name.clone()).or_default() += 1;
        }
        for (number, player) in &mut self.players {
            player.unique_name.clone_from(&player.name);
            // Someone else may really be called "ann (2)".
            let mut is_shared = counts[&player.name] > 1;
            while is_shared {
                player.unique_name += &format!(" ({number})");
                is_shared = counts.contains_key(&player.unique_name);
            }
        }
    }
}

fn plain_clause(text: &str) -> String {
    plain_text(text, MAX_TEXT_BYTES)
}

/// Makes its texts safe to print, and returns about how many bytes it takes.
fn tidy(shot: &mut LoggedShot, skeletons: &mut HashSet<Skeleton>) -> usize {
    let mut bytes = size_of::<LoggedShot>() + shot.damage.capacity() * size_of::<Damage>();
    let mut names: Vec<_> = shot.damage.iter_mut().map(|damage| &mut damage.victim).collect();
    if let Some(target) = &mut shot.target {
        let poses = [&mut target.rewound].into_iter().chain(&mut target.present);
        bytes += poses.map(|pose| pose.share_skeleton(skeletons)).sum::<usize>();
        names.push(&mut target.who);
    }
    let names = names.into_iter().filter_map(|who| match who {
        Who::Player(_) => None,
        Who::Other(name) => Some(name),
    });
    let clamped = shot.view.as_mut().and_then(|view| view.clamped.as_mut());
    let texts = [Some(&mut shot.weapon), shot.refusal.as_mut(), shot.stopped_by.as_mut(), clamped];
    for text in texts.into_iter().flatten().chain(names) {
        *text = plain_clause(text);
        bytes += text.capacity();
    }
    bytes
}
