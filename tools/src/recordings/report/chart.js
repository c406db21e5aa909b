// One measure of every player's link, over time.

/** @typedef {{key: MeasureKey, title: string, unit: string}} Measure */

class Chart {
  static MARGIN = { left: 44, right: 14, top: 10, bottom: 22 };
  /** A longer match is drawn as means over several seconds, or its lines would be a blur. */
  static MOST_POINTS = 90;

  /**
   * @param {Measure} measure
   * @param {Player[]} players
   * @param {number} seconds The length of the time axis.
   */
  constructor(measure, players, seconds) {
    this.measure = measure;
    this.seconds = seconds;
    this.secondsInAPoint = Math.ceil(seconds / Chart.MOST_POINTS);
    this.lines = new Map(players.map((player) => [player, this.means(player)]));
    this.highestMean = largest([...this.lines.values()].flat().map(([, value]) => value));
    /** The value at the top of the axis. */
    this.top = 1;
    /** @type {Player | undefined} */
    this.player = undefined;

    this.canvas = element("canvas", "");
    this.reading = element("span", "reading");
    // These are elements over the canvas, so that moving them redraws nothing.
    this.shotMark = element("div", "shot-mark");
    this.point = element("div", "point");
    this.cursor = element("div", "cursor", this.point);
    const heading = element("h3", "", `${measure.title}, ${measure.unit}`, this.reading);
    this.plot = element("div", "plot", this.shotMark, this.cursor);
    const { left, right, top, bottom } = Chart.MARGIN;
    this.plot.style.inset = `${top}px ${right}px ${bottom}px ${left}px`;
    this.card = element("div", "card", heading, element("div", "chart", this.canvas, this.plot));
    new ResizeObserver(() => this.draw()).observe(this.canvas);
  }

  /** @param {Player} player */
  means(player) {
    const points = [];
    for (let at = 0; at < player.times.length; at += this.secondsInAPoint) {
      const columns = [player.times, player[this.measure.key]];
      points.push(columns.map((values) => mean(values.slice(at, at + this.secondsInAPoint))));
    }
    return points;
  }

  /** @param {Player | undefined} player Drawn over the rest. */
  showPlayer(player) {
    this.player = player;
    const highest = Math.max(1, this.highestMean, largest(player?.[this.measure.key] ?? []));
    this.top = roundUp(highest, [1, 2, 3, 4, 6, 8]);
    this.point.style.background = player ? playerColour(player) : "";
    this.draw();
  }

  /** @param {number | undefined} time */
  showShot(time) {
    this.shotMark.hidden = time === undefined;
    this.shotMark.style.left = `${(100 * (time ?? 0)) / this.seconds}%`;
  }

  /**
   * @param {number} second
   * @param {number | undefined} value
   * @param {string} note
   */
  showCursor(second, value, note) {
    this.cursor.style.left = `${(100 * second) / this.seconds}%`;
    this.point.hidden = value === undefined;
    this.point.style.bottom = `${(100 * (value ?? 0)) / this.top}%`;
    const figure = value === undefined ? "no sample" : formatCount(value);
    this.reading.textContent = `${figure} at ${formatTime(second, 0)}${note && `: ${note}`}`;
    this.reading.title = this.reading.textContent;
  }

  /** @param {number} clientX */
  timeAt(clientX) {
    const { left, width } = this.plot.getBoundingClientRect();
    return ((clientX - left) / width) * this.seconds;
  }

  draw() {
    const { pen, width, height } = clearCanvas(this.canvas);
    const { left, right, top, bottom } = Chart.MARGIN;
    /** @param {number[]} point */
    const place = ([time, value]) => [
      left + (time / this.seconds) * (width - left - right),
      height - bottom - (value / this.top) * (height - top - bottom),
    ];
    this.drawAxes(pen, place, height);

    pen.globalAlpha = 0.28;
    for (const [player, line] of this.lines) {
      strokeLine(pen, line.map(place), playerColour(player), 1);
    }
    const { player } = this;
    if (!player) return;
    if (this.secondsInAPoint > 1) {
      // The cursor reads single seconds, so they are drawn too, behind their means.
      const seconds = player.times.map((time, at) => place([time, player[this.measure.key][at]]));
      strokeLine(pen, seconds, playerColour(player), 1);
    }
    pen.globalAlpha = 1;
    strokeLine(pen, this.means(player).map(place), playerColour(player), 2);
  }

  /**
   * @param {Pen} pen
   * @param {(point: number[]) => number[]} place
   * @param {number} height
   */
  drawAxes(pen, place, height) {
    pen.fillStyle = colourOf("muted");
    pen.textAlign = "right";
    for (const value of [0, this.top / 2, this.top]) {
      const [x, y] = place([0, value]);
      strokeLine(pen, [[x, y], place([this.seconds, value])], colourOf("line"), 1);
      pen.fillText(formatCount(value), x - 6, y + 4);
    }
    const step = roundUp(Math.max(1, this.seconds / 5));
    for (let time = 0; time <= this.seconds; time += step) {
      pen.textAlign = time > 0.95 * this.seconds ? "right" : "center";
      pen.fillText(formatTime(time, 0), place([time, 0])[0], height - 6);
    }
  }
}
