//! The net graph: the last twelve seconds of the link.

use std::collections::VecDeque;
use std::time::Duration;

use glam::vec2;

use super::canvas::{Canvas, pen};
use super::rect::Rect;
use super::status::MARGIN;
use crate::frame::NetGraph;
use crate::window::palette::{ACCENT, COOL, DANGER, MUTED, TEXT};

const PERIOD: Duration = Duration::from_millis(125);
const SAMPLES: usize = 96;

#[derive(Default)]
pub struct NetPanel {
    /// The profile in use, once the player has chosen one.
    pub link: Option<&'static str>,
    now: Duration,
    frames: u64,
    samples: VecDeque<Sample>,
}

#[derive(Clone, Copy)]
struct Sample {
    at: Duration,
    frames: u64,
    net: NetGraph,
}

impl NetPanel {
    pub fn sample(&mut self, net: &NetGraph, dt: Duration) {
        self.now += dt;
        self.frames += 1;
        if self.samples.back().is_none_or(|last| self.now >= last.at + PERIOD) {
            if self.samples.len() == SAMPLES {
                self.samples.pop_front();
            }
            self.samples.push_back(Sample { at: self.now, frames: self.frames, net: *net });
        }
    }

    /// How fast a counter grew over about the last second.
    fn per_second(&self, counter: fn(&Sample) -> u64) -> f32 {
        let first = self.samples.get(self.samples.len().saturating_sub(9));
        match first.zip(self.samples.back()) {
            Some((first, last)) if last.at > first.at => {
                counter(last).saturating_sub(counter(first)) as f32
                    / (last.at - first.at).as_secs_f32()
            }
            _ => 0.0,
        }
    }

    pub fn draw(&self, canvas: &mut Canvas) {
        let Some(Sample { net, .. }) = self.samples.back() else { return };
        let area = Rect::new(MARGIN, MARGIN, 216.0, 120.0);
        canvas.panel(area);
        let down = self.per_second(|sample| sample.net.bytes_down) / 1000.0;
        let up = self.per_second(|sample| sample.net.bytes_up) / 1000.0;
        let fps = self.per_second(|sample| sample.frames);
        let link = self.link.map_or(String::new(), |link| format!("link: {link}"));
        let (left, right) = (area.x + 12.0, area.right() - 12.0);
        let big = pen(13.0);
        let small = pen(11.0).colour(MUTED);
        let flag = |raised, colour| if raised { colour } else { MUTED };
        let loss = big.colour(flag(net.loss >= 0.0005, DANGER)).right();
        let is_congested = net.bandwidth_down.or(net.bandwidth_up).is_some();
        let corrections = small.colour(flag(net.corrections > 0, ACCENT));
        for (text, x, y, pen) in [
            (format!("RTT {} ms", net.rtt.as_millis()), left, 15.0, big.colour(COOL)),
            (format!("loss {:.1}%", net.loss * 100.0), right, 15.0, loss),
            (format!("↓ {down:.1}  ↑ {up:.1} kB/s"), left, 75.0, small),
            (format!("{fps:.0} fps"), right, 75.0, small.right()),
            (format!("corrections {}", net.corrections), left, 91.0, corrections),
            (link, right, 91.0, small.colour(TEXT).right()),
            (bandwidth(net), left, 107.0, small.colour(flag(is_congested, DANGER))),
        ] {
            canvas.text(&text, vec2(x, area.y + y), pen);
        }
        self.plot(canvas, Rect::new(left, area.y + 28.0, right - left, 36.0));
    }

    /// The round trip as a line, loss as bars beneath it and a mark for each correction.
    fn plot(&self, canvas: &mut Canvas, area: Rect) {
        canvas.rect(area, TEXT.with_alpha(0.07));
        let rtt = |sample: &Sample| sample.net.rtt.as_secs_f32();
        let ceiling = self.samples.iter().map(rtt).fold(0.08, f32::max) * 1.25;
        let height = |sample| area.bottom() - 1.0 - rtt(sample) / ceiling * area.h;
        let pitch = area.w / SAMPLES as f32;
        let newest_first = self.samples.iter().rev();
        for (age, (after, before)) in newest_first.clone().zip(newest_first.skip(1)).enumerate() {
            let x = area.right() - pitch * (age + 1) as f32;
            let lost = (after.net.loss * 3.0).min(1.0) * area.h;
            canvas.rect(Rect::new(x, area.bottom() - lost, pitch, lost), DANGER.with_alpha(0.55));
            if after.net.corrections > before.net.corrections {
                canvas.rect(Rect::new(x, area.y, pitch, area.h), ACCENT.with_alpha(0.8));
            }
            canvas.line(vec2(x, height(before)), vec2(x + pitch, height(after)), 1.5, COOL);
        }
    }
}

/// Bandwidth is probed only up to what is being sent, so a number is shown only for a congested
/// direction.
fn bandwidth(net: &NetGraph) -> String {
    let ways = [("↓", net.bandwidth_down), ("↑", net.bandwidth_up)].into_iter();
    let limits =
        ways.filter_map(|(arrow, bytes)| Some(format!("{arrow} {:.1}", bytes? as f32 / 1000.0)));
    match limits.collect::<Vec<_>>().join("  ") {
        none if none.is_empty() => "bandwidth: enough".into(),
        limits => format!("bandwidth: {limits} kB/s"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_are_shown_as_a_rate_whatever_the_frame_rate() {
        for fps in [5, 60, 250] {
            let mut panel = NetPanel::default();
            for frame in 0..u64::from(fps) * 30 {
                let net =
                    NetGraph { bytes_down: frame * 6000 / u64::from(fps), ..NetGraph::default() };
                panel.sample(&net, Duration::from_secs(1) / fps);
            }
            assert!((panel.per_second(|sample| sample.net.bytes_down) - 6000.0).abs() < 2.0);
            assert_eq!(panel.samples.len(), SAMPLES);
        }
    }
}
