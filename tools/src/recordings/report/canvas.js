// Drawing on a canvas in CSS pixels, in the style sheet's colours.

/** @typedef {CanvasRenderingContext2D} Pen */

/** @param {string} name */
const colourOf = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

/**
 * Clears a canvas, and sizes it for the screen's own resolution.
 * @param {HTMLCanvasElement} canvas
 */
function clearCanvas(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = /** @type {Pen} */ (canvas.getContext("2d"));
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "11px system-ui, sans-serif";
  pen.lineJoin = "round";
  return { pen, width, height };
}

/**
 * Adds a line through `points` to the pen's path.
 * @param {Pen} pen
 * @param {number[][]} points
 */
function addLine(pen, points) {
  points.forEach(([x, y], at) => (at ? pen.lineTo(x, y) : pen.moveTo(x, y)));
}

/**
 * @param {Pen} pen
 * @param {number[][][]} lines
 * @param {string} colour
 * @param {number} width
 */
function strokeLines(pen, lines, colour, width) {
  pen.beginPath();
  for (const line of lines) addLine(pen, line);
  pen.strokeStyle = colour;
  pen.lineWidth = width;
  pen.stroke();
}

/** @type {(pen: Pen, points: number[][], colour: string, width: number) => void} */
const strokeLine = (pen, points, colour, width) => strokeLines(pen, [points], colour, width);
