// One measure of every player's link, over time.

const MEASURES = [
  { key: "roundTrip", title: "Round trip", unit: "ms" },
  { key: "loss", title: "Loss", unit: "%" },
  { key: "corrections", title: "Corrections", unit: "a second" },
  { key: "down", title: "Bandwidth down", unit: "kB/s" },
  { key: "up", title: "Bandwidth up", unit: "kB/s" },
  { key: "forced", title: "Forced moves", unit: "a second" },
];

// A longer match is drawn as means over several seconds, or its lines would be a blur.
const MOST_POINTS = 90;

// The golden angle keeps neighbours apart, however many there are.
const playerColour = (player) => `hsl(${(player.id * 137.5 + 60) % 360} 75% 64%)`;

function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(Math.max(value, 1)));
  return [1, 2, 4, 6, 8, 10].map((step) => step * power).find((top) => top >= value);
}

class Chart {
  static MARGIN = { left: 44, right: 14, top: 10, bottom: 22 };

  constructor(measure, players, seconds) {
    Object.assign(this, { measure, players, seconds: Math.max(seconds, 1) });
    this.span = Math.ceil(this.seconds / MOST_POINTS);
    this.lines = new Map(players.map((player) => [player, this.thin(player)]));
    const highest = (player) => Math.max(0, ...this.lines.get(player).map(([, value]) => value));
    this.top = roundUp(players.reduce((most, player) => Math.max(most, highest(player)), 0));
    this.canvas = element("canvas", "");
    this.reading = element("span", "muted");
    const heading = element("h3", "", `${measure.title}, ${measure.unit}`, this.reading);
    this.card = element("div", "card", heading, this.canvas);
    this.canvas.onpointermove = (event) => this.read(event.offsetX);
    this.canvas.onpointerleave = () => (this.reading.textContent = "");
    new ResizeObserver(() => this.draw()).observe(this.canvas);
  }

  thin(player) {
    const spanOf = (values, at) => mean(values.slice(at * this.span, (at + 1) * this.span));
    const length = Math.ceil(player.times.length / this.span);
    return Array.from({ length }, (_, at) => [spanOf(player.times, at), spanOf(player[this.measure.key], at)]);
  }

  // `player` is drawn over the rest, and `time` is marked.
  show(player, time) {
    Object.assign(this, { player, time });
    this.draw();
  }

  read(x) {
    const { left, right } = Chart.MARGIN;
    const time = ((x - left) / (this.canvas.clientWidth - left - right)) * this.seconds;
    const at = this.player?.times.findIndex((sampled) => sampled >= time) ?? -1;
    this.reading.textContent =
      at < 0 ? "" : `${this.player[this.measure.key][at]} at ${clock(this.player.times[at])}`;
  }

  draw() {
    const { pen, width, height } = blank(this.canvas);
    const { left, right, top, bottom } = Chart.MARGIN;
    const x = (time) => left + (time / this.seconds) * (width - left - right);
    const y = (value) => height - bottom - (value / this.top) * (height - top - bottom);

    pen.fillStyle = colourOf("muted");
    for (const share of [0, 0.5, 1]) {
      const level = y(this.top * share);
      stroke(pen, [[left, level], [width - right, level]], colourOf("line"), 1);
      pen.textAlign = "right";
      pen.fillText(count(this.top * share), left - 6, level + 4);
      pen.textAlign = ["left", "center", "right"][share * 2];
      pen.fillText(clock(this.seconds * share), x(this.seconds * share), height - 6);
    }
    const line = (player, thickness) => {
      const points = this.lines.get(player).map(([time, value]) => [x(time), y(value)]);
      stroke(pen, points, playerColour(player), thickness);
    };
    pen.lineJoin = "round";
    pen.globalAlpha = this.player ? 0.28 : 0.9;
    for (const player of this.players) line(player, 1);
    pen.globalAlpha = 1;
    if (this.player) line(this.player, 2);
    if (this.time !== undefined) {
      pen.setLineDash([3, 3]);
      stroke(pen, [[x(this.time), top], [x(this.time), height - bottom]], colourOf("text"), 1);
    }
  }
}
