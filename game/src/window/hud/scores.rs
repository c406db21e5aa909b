//! The scoreboard, which is also the results of a round.

use glam::vec2;

use super::canvas::{Canvas, pen};
use super::rect::Rect;
use crate::frame::{Hud, ScoreLine};
use crate::replicated::MatchPhase;
use crate::window::palette::{self, ACCENT, INK, MUTED, TEXT};

const MAX_ROWS: usize = 22;
const MAX_COLUMNS: usize = 3;

/// The top lines that fit, each with its rank. If the player's own is not among them, it replaces
/// the last.
fn shown(hud: &Hud) -> Vec<(usize, &ScoreLine)> {
    let ranked = || (1..).zip(hud.scoreboard.iter());
    let mut lines: Vec<_> = ranked().take(MAX_ROWS * MAX_COLUMNS).collect();
    if let Some(own) = ranked().skip(lines.len()).find(|(_, line)| line.player == hud.player) {
        lines.pop();
        lines.push(own);
    }
    lines
}

fn title(hud: &Hud) -> String {
    match &*hud.scoreboard {
        _ if hud.phase != MatchPhase::Results => "Scoreboard".into(),
        [first, second, ..] if (first.kills, first.deaths) == (second.kills, second.deaths) => {
            "A draw".into()
        }
        [first, ..] => format!("Winner: {}", first.name),
        [] => "Results".into(),
    }
}

pub fn draw(canvas: &mut Canvas, hud: &Hud) {
    let size = canvas.size();
    let lines = shown(hud);
    let columns = lines.len().div_ceil(MAX_ROWS).max(1);
    let rows = lines.len().div_ceil(columns).max(1);
    let (row_height, text) = if rows > 14 { (21.0, 13.0) } else { (31.0, 16.0) };
    let column_width = if columns == 1 { 540.0 } else { 372.0 };
    let footer = if hud.spectators.is_empty() { 0.0 } else { 24.0 };
    let width = column_width * columns as f32 + 20.0;
    let height = rows as f32 * row_height + 104.0 + footer;
    let area =
        Rect::new((size.x - width) / 2.0, ((size.y - height) * 0.4).max(80.0), width, height);
    canvas.rounded(area, 10.0, INK.with_alpha(0.9));

    let heading = pen(26.0).colour(if hud.phase == MatchPhase::Results { ACCENT } else { TEXT });
    canvas.text(&title(hud), area.point() + vec2(26.0, 34.0), heading.within(width - 200.0));
    let count = match hud.scoreboard.len() {
        1 => "1 player".into(),
        all if all > lines.len() => format!("{} of {all} players", lines.len()),
        all => format!("{all} players"),
    };
    canvas.text(&count, area.point() + vec2(width - 26.0, 37.0), pen(13.0).colour(MUTED).right());

    if !hud.spectators.is_empty() {
        let watching =
            format!("Watching ({}): {}", hud.spectators.len(), hud.spectators.join(", "));
        let small = pen(13.0).colour(MUTED).within(width - 52.0);
        canvas.text(&watching, area.point() + vec2(26.0, height - 22.0), small);
    }

    let figures = [146.0, 78.0, 20.0].map(|inset| column_width - inset);
    for (column, lines) in lines.chunks(rows).enumerate() {
        let mut at = area.point() + vec2(10.0 + column as f32 * column_width, 72.0);
        let label = pen(11.0).colour(MUTED);
        canvas.text("PLAYER", at + vec2(60.0, 0.0), label);
        for (name, x) in ["KILLS", "DEATHS", "PING"].into_iter().zip(figures) {
            canvas.text(name, at + vec2(x, 0.0), label.right());
        }
        at.y += 14.0 + row_height / 2.0;
        for (row, &(rank, line)) in lines.iter().enumerate() {
            let band =
                Rect::new(at.x + 6.0, at.y - row_height / 2.0, column_width - 12.0, row_height);
            if line.player == hud.player {
                canvas.rounded(band, 4.0, ACCENT.with_alpha(0.28));
            } else if row % 2 == 0 {
                canvas.rounded(band, 4.0, TEXT.with_alpha(0.05));
            }
            canvas.text(&rank.to_string(), at + vec2(36.0, 0.0), pen(text).colour(MUTED).right());
            let swatch = Rect::new(at.x + 45.0, at.y - 6.0, 6.0, 12.0);
            canvas.rounded(swatch, 2.0, palette::of_player(line.player));
            canvas.text(&line.name, at + vec2(60.0, 0.0), pen(text).within(figures[0] - 94.0));
            let values = [(line.kills, TEXT), (line.deaths, MUTED), (line.ping_ms, MUTED)];
            for ((value, colour), x) in values.into_iter().zip(figures) {
                canvas.text(
                    &value.to_string(),
                    at + vec2(x, 0.0),
                    pen(text).colour(colour).right(),
                );
            }
            at.y += row_height;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::player::PlayerId;

    #[test]
    fn the_last_of_a_crowd_still_finds_their_own_line() {
        let line = |id| ScoreLine {
            player: PlayerId(id),
            name: "x".into(),
            kills: 0,
            deaths: 0,
            ping_ms: 0,
        };
        let scoreboard = (1..=200).map(line).collect();
        let hud = Hud { player: PlayerId(200), scoreboard, ..Hud::default() };
        let ranks: Vec<usize> = shown(&hud).iter().map(|(rank, _)| *rank).collect();
        assert_eq!(ranks, (1..=65).chain([200]).collect::<Vec<_>>());
    }
}
