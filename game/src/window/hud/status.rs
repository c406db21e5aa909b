//! The state of the player and of the match, around the edges of the picture.

use std::time::Duration;

use glam::{Vec2, vec2};

use super::canvas::{Canvas, pen};
use super::rect::Rect;
use crate::bindings::Control;
use crate::frame::{Death, Hud, Kill, Usable};
use crate::item::ItemKind;
use crate::replicated::MatchPhase;
use crate::weapon::{Attack, Weapon, WeaponKind};
use crate::window::colour::Colour;
use crate::window::keys::Keys;
use crate::window::palette::{self, ACCENT, DANGER, GOOD, INK, MUTED, TEXT};
use crate::window::weapon_art::{Art, item_colour};

pub const MARGIN: f32 = 18.0;
const KILLS_SHOWN: usize = 6;

pub fn clock(seconds: u64) -> String {
    format!("{}:{:02}", seconds / 60, seconds % 60)
}

/// Rounded up, so that a countdown shows 0 only when it is over.
pub fn seconds_left(left: Duration) -> u64 {
    left.as_secs().saturating_add(u64::from(left.subsec_nanos() > 0))
}

pub fn keycap_width(canvas: &Canvas, key: &str) -> f32 {
    (canvas.measure(key, pen(12.0)) + 12.0).max(19.0)
}

/// Writes a key in its cap, from the left, and gives the width.
pub fn keycap(canvas: &mut Canvas, key: &str, at: Vec2) -> f32 {
    let width = keycap_width(canvas, key);
    canvas.rounded(Rect::new(at.x, at.y - 9.0, width, 18.0), 4.0, TEXT.with_alpha(0.2));
    canvas.text(key, at + vec2(width / 2.0, 0.0), pen(12.0).centred());
    width
}

fn prompt(canvas: &mut Canvas, key: &str, text: &str, y: f32, colour: Colour) {
    let pen = pen(16.0).colour(colour);
    let width = canvas.measure(key, pen) + canvas.measure(text, pen) + 42.0;
    let left = (canvas.size().x - width) / 2.0;
    canvas.panel(Rect::new(left, y - 17.0, width, 34.0));
    let cap = keycap(canvas, key, vec2(left + 10.0, y));
    canvas.text(text, vec2(left + cap + 19.0, y), pen);
}

/// What every viewer sees: the phase, the kill feed and the banner.
pub fn draw_match(canvas: &mut Canvas, hud: &Hud) {
    let size = canvas.size();
    draw_phase(canvas, hud);
    let recent = &hud.kill_feed[hud.kill_feed.len().saturating_sub(KILLS_SHOWN)..];
    for (row, kill) in recent.iter().enumerate() {
        draw_kill(canvas, hud, kill, vec2(size.x - MARGIN, MARGIN + 13.0 + row as f32 * 29.0));
    }
    if let Some(banner) = &hud.banner {
        let pen = pen(20.0).colour(ACCENT).centred().within(480.0);
        let width = canvas.measure(banner, pen) + 44.0;
        canvas.panel(Rect::new((size.x - width) / 2.0, 82.0, width, 38.0));
        canvas.text(banner, vec2(size.x / 2.0, 101.0), pen);
    }
    if let (MatchPhase::Countdown, Some(left)) = (hud.phase, hud.phase_left) {
        let at = vec2(size.x / 2.0, size.y * 0.28);
        canvas.text(&seconds_left(left).to_string(), at, pen(96.0).colour(ACCENT).centred());
    }
}

fn draw_phase(canvas: &mut Canvas, hud: &Hud) {
    let middle = canvas.size().x / 2.0;
    let label = match (hud.phase, hud.score_limit) {
        (MatchPhase::WarmUp, _) => "WARM-UP".into(),
        (MatchPhase::Countdown, _) => "GET READY".into(),
        (MatchPhase::Play, 0) => format!("ROUND {}", hud.round),
        (MatchPhase::Play, limit) => format!("ROUND {} · FIRST TO {limit}", hud.round),
        (MatchPhase::Results, _) => "NEXT ROUND IN".into(),
    };
    let left = hud.phase_left.map(seconds_left);
    let urgent = hud.phase == MatchPhase::Play && left.is_some_and(|seconds| seconds <= 10);
    canvas.panel(Rect::new(middle - 88.0, MARGIN, 176.0, 54.0));
    let digits = pen(26.0).colour(if urgent { DANGER } else { TEXT }).centred();
    canvas.text(&left.map_or("∞".into(), clock), vec2(middle, MARGIN + 20.0), digits);
    canvas.text(&label, vec2(middle, MARGIN + 43.0), pen(11.0).colour(MUTED).centred());

    let own = hud.scoreboard.iter().find(|line| line.player == hud.player);
    let rival = hud.scoreboard.iter().find(|line| line.player != hud.player);
    for (line, x) in [(own, middle - 128.0), (rival, middle + 128.0)] {
        let Some(line) = line else { continue };
        canvas.panel(Rect::new(x - 36.0, MARGIN, 72.0, 54.0));
        let kills = pen(26.0).colour(palette::of_player(line.player)).centred();
        canvas.text(&line.kills.to_string(), vec2(x, MARGIN + 20.0), kills);
        let name = pen(11.0).colour(MUTED).centred().within(64.0);
        canvas.text(&line.name, vec2(x, MARGIN + 43.0), name);
    }
}

fn draw_kill(canvas: &mut Canvas, hud: &Hud, kill: &Kill, right: Vec2) {
    let line_of = |name: &str| hud.scoreboard.iter().find(|line| &*line.name == name);
    let named = |name: &str| {
        let colour = line_of(name).map_or(TEXT, |line| palette::of_player(line.player));
        pen(14.0).colour(palette::mix(colour, TEXT, 0.35)).within(125.0)
    };
    let is_single_bullet =
        matches!(Weapon::of(kill.weapon).attack, Attack::Bullets { pellets: 1, .. });
    let how = match kill.killer {
        None => "fell out of the world".to_owned(),
        Some(_) if kill.head && is_single_bullet => "HEADSHOT ▸".to_owned(),
        Some(_) => format!("{} ▸", Art::of(kill.weapon).kill_word),
    };
    let how = (&*how, pen(11.0).colour(if kill.head { ACCENT } else { MUTED }));
    let victim = (&*kill.victim, named(&kill.victim));
    let words = match kill.killer.as_deref() {
        Some(killer) => vec![(killer, named(killer)), how, victim],
        None => vec![victim, how],
    };
    let width =
        words.iter().map(|&(word, pen)| canvas.measure(word, pen) + 9.0).sum::<f32>() + 11.0;
    canvas.panel(Rect::new(right.x - width, right.y - 13.0, width, 26.0));
    let is_own = |name: &str| line_of(name).is_some_and(|line| line.player == hud.player);
    if is_own(&kill.victim) || kill.killer.as_deref().is_some_and(is_own) {
        canvas.rect(Rect::new(right.x + 3.0, right.y - 10.0, 3.0, 20.0), ACCENT);
    }
    let mut at = right - vec2(width - 10.0, 0.0);
    for (word, pen) in words {
        at.x += canvas.text(word, at, pen) + 9.0;
    }
}

/// Health, ammo, inventory and prompts.
pub fn draw_player(canvas: &mut Canvas, hud: &Hud, keys: &Keys) {
    let size = canvas.size();
    let top = size.y - MARGIN - 68.0;
    draw_health(canvas, hud, &keys.label(Control::HealthPack), Rect::new(MARGIN, top, 230.0, 68.0));
    draw_ammo(
        canvas,
        hud,
        &keys.label(Control::SwapWeapon),
        Rect::new(size.x - MARGIN - 230.0, top, 230.0, 68.0),
    );
    draw_grenade(
        canvas,
        hud,
        &keys.label(Control::Grenade),
        Rect::new(MARGIN, top - 34.0, 93.0, 29.0),
    );
    if let Some(usable) = hud.usable {
        let (words, height) = match usable {
            Usable::OpenDoor => ("Open", 0.66),
            Usable::BoardVehicle => ("Ride", 0.66),
            Usable::LeaveVehicle => ("Get off", 0.9),
        };
        prompt(canvas, &keys.label(Control::Use), words, size.y * height, ACCENT);
    } else if let Some(item) = hud.within_reach {
        let name = if item == ItemKind::HealthPack { "health pack" } else { item.name() };
        prompt(
            canvas,
            &keys.label(Control::Use),
            &format!("Pick up {name}"),
            size.y * 0.66,
            item_colour(item),
        );
    } else if hud.magazine == 0 && hud.reload.is_none() && hud.reserve != Some(0) {
        prompt(canvas, &keys.label(Control::Reload), "Reload", size.y * 0.66, ACCENT);
    }
}

fn draw_health(canvas: &mut Canvas, hud: &Hud, key: &str, area: Rect) {
    let at = area.point();
    let share = f32::from(hud.health) / f32::from(hud.max_health.max(1));
    let colour = if share <= 0.3 { DANGER } else { GOOD };
    canvas.panel(area);
    canvas.rect(Rect::new(at.x + 14.0, at.y + 24.0, 20.0, 6.0), colour);
    canvas.rect(Rect::new(at.x + 21.0, at.y + 17.0, 6.0, 20.0), colour);
    canvas.text(&hud.health.to_string(), at + vec2(44.0, 27.0), pen(34.0));
    canvas.gauge(Rect::new(at.x + 14.0, at.y + 50.0, area.w - 28.0, 7.0), share, colour);
    if hud.health_packs > 0 {
        let packs = format!("PACK ×{}", hud.health_packs);
        let pen = pen(13.0).colour(GOOD).right();
        let width = canvas.text(&packs, at + vec2(area.w - 14.0, 29.0), pen);
        let left = area.w - 20.0 - width - keycap_width(canvas, key);
        keycap(canvas, key, at + vec2(left, 29.0));
    }
}

fn draw_grenade(canvas: &mut Canvas, hud: &Hud, key: &str, area: Rect) {
    let at = area.point();
    let colour = if hud.grenade_wait > 0.0 { MUTED } else { Art::of(WeaponKind::Grenade).colour };
    let cap = keycap_width(canvas, key);
    canvas.panel(Rect { w: area.w + cap, ..area });
    keycap(canvas, key, at + vec2(8.0, 15.0));
    canvas.text("GRENADE", at + vec2(cap + 16.0, 15.0), pen(12.0).colour(colour));
    if hud.grenade_wait > 0.0 {
        let bar = Rect::new(at.x + cap + 16.0, at.y + 23.0, area.w - 26.0, 3.0);
        canvas.gauge(bar, 1.0 - hud.grenade_wait, TEXT);
    }
}

fn draw_ammo(canvas: &mut Canvas, hud: &Hud, key: &str, area: Rect) {
    let at = area.point();
    let weapon = Weapon::of(hud.weapon);
    let colour = Art::of(hud.weapon).colour;
    canvas.panel(area);
    canvas.text(&weapon.name.to_uppercase(), at + vec2(14.0, 29.0), pen(13.0).colour(colour));
    let reserve = hud.reserve.map_or("/ ∞".into(), |rounds| format!("/ {rounds}"));
    let small = pen(17.0).colour(MUTED).right();
    let width = canvas.text(&reserve, at + vec2(area.w - 14.0, 32.0), small);
    let rounds = pen(34.0).colour(if hud.magazine == 0 { DANGER } else { TEXT }).right();
    canvas.text(&hud.magazine.to_string(), at + vec2(area.w - 20.0 - width, 27.0), rounds);

    let row = Rect::new(at.x + 14.0, at.y + 50.0, area.w - 28.0, 7.0);
    canvas.gauge(row, hud.reload.unwrap_or(0.0), TEXT);
    if hud.reload.is_none() {
        let pitch = row.w / f32::from(weapon.magazine.max(6));
        let pitch = pitch.min(row.w / f32::from(hud.magazine.max(1)));
        for round in 0..hud.magazine.min(100) {
            let x = row.x + f32::from(round) * pitch;
            canvas.rect(Rect { x: x.round(), w: (pitch - 2.0).round().max(1.0), ..row }, colour);
        }
    }
    if let Some(next) = hud.carried.after(hud.weapon) {
        let other = &Weapon::of(next).name.to_uppercase();
        let cap = keycap_width(canvas, key);
        let width = canvas.measure(other, pen(12.0)) + cap + 27.0;
        let tag = Rect::new(area.right() - width, at.y - 34.0, width, 29.0);
        canvas.panel(tag);
        keycap(canvas, key, tag.point() + vec2(8.0, 15.0));
        canvas.text(other, tag.point() + vec2(cap + 16.0, 15.0), pen(12.0).colour(MUTED));
    }
}

fn respawn_line(death: &Death) -> String {
    match seconds_left(death.respawn_in) {
        0 => "Respawning…".into(),
        seconds => format!("Respawn in {seconds}"),
    }
}

pub fn draw_death(canvas: &mut Canvas, death: &Death) {
    let size = canvas.size();
    canvas.rect(Rect::new(0.0, 0.0, size.x, size.y), Colour::new(0.25, 0.0, 0.02, 0.35));
    let at = vec2(size.x / 2.0, size.y * 0.62);
    canvas.rect(Rect::new(0.0, at.y - 58.0, size.x, 124.0), INK.with_alpha(0.7));
    let label = if death.killer.is_some() { "ELIMINATED BY" } else { "ELIMINATED" };
    canvas.text(label, at - vec2(0.0, 36.0), pen(15.0).colour(DANGER).centred());
    let killer = death.killer.as_deref().unwrap_or("Out of action");
    canvas.text(killer, at, pen(38.0).centred().within(600.0));
    canvas.text(&respawn_line(death), at + vec2(0.0, 42.0), pen(16.0).colour(MUTED).centred());
}

pub fn draw_kill_cam(canvas: &mut Canvas, death: &Death) {
    let size = canvas.size();
    canvas.rect(Rect::new(0.0, size.y - 64.0, size.x, 64.0), INK.with_alpha(0.85));
    prompt(canvas, "Enter", "Skip", size.y - 32.0, TEXT);
    canvas.text("● KILL-CAM", vec2(MARGIN * 2.0, size.y - 32.0), pen(16.0).colour(DANGER));
    let right = pen(16.0).colour(MUTED).right();
    canvas.text(&respawn_line(death), size - vec2(MARGIN * 2.0, 32.0), right);
}

/// `view` says where the camera is.
pub fn draw_spectator(canvas: &mut Canvas, view: &str) {
    let size = canvas.size();
    let y = size.y - 24.0;
    canvas.rect(Rect::new(0.0, size.y - 48.0, size.x, 48.0), INK.with_alpha(0.85));
    canvas.text("● SPECTATING", vec2(MARGIN * 2.0, y), pen(16.0).colour(ACCENT));
    canvas.text(view, vec2(size.x / 2.0, y), pen(18.0).centred().within(size.x / 2.0));
}
