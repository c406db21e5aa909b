// The charts of one player's link, and the one cursor that reads them all.

/** @type {Measure[]} */
const MEASURES = [
  { key: "roundTrip", title: "Round trip", unit: "ms" },
  { key: "loss", title: "Loss", unit: "%" },
  { key: "corrections", title: "Corrections", unit: "a second" },
  { key: "down", title: "Bandwidth down", unit: "kB/s" },
  { key: "up", title: "Bandwidth up", unit: "kB/s" },
  { key: "forced", title: "Forced moves", unit: "a second" },
];

class LinkCharts {
  /**
   * @param {Match} match
   * @param {(changes: Partial<State>, gesture: Gesture) => void} onChange
   */
  constructor(match, onChange) {
    const lastSamples = match.players.map((player) => player.times.at(-1) ?? 0);
    const seconds = Math.max(1, match.data.seconds, largest(lastSamples));
    this.lastSecond = Math.floor(seconds);
    this.charts = MEASURES.map((measure) => new Chart(measure, match.players, seconds));
    /** @type {Player | undefined} */
    this.player = undefined;
    this.second = 0;

    this.select = findIn(document, "#charted", HTMLSelectElement);
    this.select.append(...match.playerOptions());
    this.select.onchange = () => onChange({ player: this.select.value }, "step");
    this.grid = byId("charts");
    this.grid.ariaValueMax = String(this.lastSecond);
    this.grid.onkeydown = (event) => this.handleKey(event);
    for (const chart of this.charts) {
      /** @param {PointerEvent} event */
      const point = (event) => this.moveCursor(Math.round(chart.timeAt(event.clientX)));
      chart.canvas.onpointerdown = point;
      chart.canvas.onpointermove = point;
      this.grid.append(chart.card);
    }
  }

  /** @param {Player | undefined} player */
  showPlayer(player) {
    if (player === this.player) return;
    this.player = player;
    this.select.value = String(player?.id);
    for (const chart of this.charts) chart.showPlayer(player);
    this.moveCursor(this.second);
  }

  /** @param {Shot | undefined} shot */
  showShot(shot) {
    for (const chart of this.charts) chart.showShot(shot?.time);
    if (shot) this.moveCursorToEvent(shot.time);
  }

  /** @param {number} time */
  moveCursorToEvent(time) {
    const second = this.player?.times[sampleCovering(this.player, time)] ?? Infinity;
    this.moveCursor(Math.abs(second - time) <= 1 ? second : Math.ceil(time));
  }

  /** @param {number} wanted */
  moveCursor(wanted) {
    const { player } = this;
    this.second = clamp(wanted, 0, this.lastSecond);
    const sample = player?.times.indexOf(this.second) ?? -1;
    const corrected = player?.corrected.filter(({ time }) => {
      return sample >= 0 && sampleCovering(player, time) === sample;
    });
    for (const chart of this.charts) {
      const { key } = chart.measure;
      const note = key === "corrections" ? describeCauses(corrected ?? []) : "";
      chart.showCursor(this.second, player?.[key][sample], note);
    }
    this.grid.ariaValueNow = String(this.second);
    this.grid.ariaValueText = this.charts
      .map(({ measure, reading }) => `${measure.title}, ${measure.unit}: ${reading.textContent}`)
      .join("; ");
  }

  /** @param {KeyboardEvent} event */
  handleKey(event) {
    /** @type {Record<string, number | undefined>} */
    const steps = {
      ArrowLeft: -1,
      ArrowRight: 1,
      PageUp: -10,
      PageDown: 10,
      Home: -Infinity,
      End: Infinity,
    };
    const step = steps[event.key];
    if (!step || isBrowserShortcut(event)) return;
    event.preventDefault();
    this.moveCursor(this.second + step);
  }
}
