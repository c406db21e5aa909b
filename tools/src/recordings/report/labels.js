// The words over the view: the marked bone's name, the gap's size, the legend and the scale.

const LABEL_OFFSET_PX = 22;
/** Clears the buttons above and the scale below. */
const LABEL_MARGIN_PX = 40;
const GAP_TOLERANCE_CM = 1.5;
const LONGEST_SCALE_BAR_PX = 100;

/**
 * Puts a label beside the point that it names, with a line to that point.
 * @param {Pen} pen
 * @param {HTMLElement} label
 * @param {number[]} point
 * @param {number[]} offset From the point to the label's near edge, in pixels.
 */
function placeLabel(pen, label, [x, y], [right, down]) {
  const { clientWidth: width, clientHeight: height } = pen.canvas;
  label.hidden ||= x < 0 || x > width || y < 0 || y > height;
  if (label.hidden) return;
  const { offsetWidth, offsetHeight } = label;
  const top = clamp(
    y + down - offsetHeight / 2,
    LABEL_MARGIN_PX,
    height - offsetHeight - LABEL_MARGIN_PX,
  );
  const legend = findIn(document, ".legend", HTMLElement);
  const isBesideLegend = top < legend.offsetTop + legend.offsetHeight && legend.offsetTop < top;
  const leftmost = 4 + (isBesideLegend ? legend.offsetLeft + legend.offsetWidth : 0);
  const left = clamp(x + right - (right < 0 ? offsetWidth : 0), leftmost, width - offsetWidth - 4);
  label.style.translate = `${Math.round(left)}px ${Math.round(top)}px`;
  const edge = [clamp(x, left, left + offsetWidth), top + offsetHeight / 2];
  strokeLine(pen, [[x, y], edge], colourOf("muted"), 1);
}

/**
 * @param {Pen} pen
 * @param {Projection} projection
 * @param {Scene} scene
 */
function labelPath(pen, { project }, { path, end, isStopped, shot }) {
  const [startLabel, endLabel] = ["start-label", "end-label"].map(byId);
  const [from, to] = [path[0], end].map(project);
  endLabel.hidden = !isStopped;
  placeLabel(pen, endLabel, to, [LABEL_OFFSET_PX, 3 * LABEL_OFFSET_PX]);
  // Seen along the shot, its start covers its end, and a label there would mislead.
  const isEndOn = Math.hypot(to[0] - from[0], to[1] - from[1]) < 3 * LABEL_OFFSET_PX;
  startLabel.hidden = isEndOn && shot.outcome !== "refused";
  placeLabel(pen, startLabel, from, [-LABEL_OFFSET_PX, 3 * LABEL_OFFSET_PX]);
}

/**
 * An old recording can hold a rocket's figure from one moment and its hitboxes from another. The
 * label then gives both lengths, so that the line is not taken for the figure.
 * @param {Vector[]} gap
 * @param {number} missCm
 */
function describeGap([from, to], missCm) {
  const drawnCm = 100 * distance(from, to);
  const agrees = Math.abs(drawnCm - missCm) <= GAP_TOLERANCE_CM;
  return agrees ? formatMiss(missCm) : `${formatMiss(missCm)} (drawn: ${formatMiss(drawnCm)})`;
}

/**
 * @param {Pen} pen
 * @param {Projection} projection
 * @param {Scene} scene
 */
function labelTarget(pen, { project }, { marked, gap, focus, closest, shot }) {
  const [boneLabel, gapLabel] = ["bone-label", "gap-label"].map(byId);
  boneLabel.hidden = !marked;
  gapLabel.hidden = !gap;
  if (!marked) return;
  // Both go to the side of the bone that the shot is on, one above the other.
  const [bone, passed, measured] = [middleOf(marked.points), closest, focus].map(project);
  const side = passed[0] < bone[0] ? -1 : 1;
  const nearEdge = passed[0] + 2 * LABEL_OFFSET_PX * side;
  const down = bone[1] > measured[1] ? LABEL_OFFSET_PX : -LABEL_OFFSET_PX;

  boneLabel.textContent = marked.name;
  boneLabel.className = shot.outcome === "hit" ? "label struck" : "label nearest";
  placeLabel(pen, boneLabel, bone, [nearEdge - bone[0], down]);
  gapLabel.textContent = gap && shot.missCm !== null ? describeGap(gap, shot.missCm) : "";
  placeLabel(pen, gapLabel, measured, [nearEdge - measured[0], -down]);
}

/** @param {number} scale Pixels in a metre. */
function showScale(scale) {
  const metres = roundUp(LONGEST_SCALE_BAR_PX / 2.5 / scale);
  const bar = byId("scale");
  bar.style.width = `${metres * scale}px`;
  bar.textContent = metres < 1 ? `${formatCount(metres * 100)} cm` : `${formatCount(metres)} m`;
}

/**
 * Lists only the colours that are in use.
 * @param {Scene} scene
 */
function showLegend({ present, rewound, marked, gap, triangles, shot }) {
  const inUse = {
    present: present.length > 0,
    rewound: rewound.length > 0,
    struck: shot.outcome === "hit",
    nearest: marked && shot.outcome !== "hit",
    gap,
    level: triangles,
  };
  for (const [name, isUsed] of Object.entries(inUse)) {
    findIn(document, `.legend .${name}`, HTMLElement).hidden = !isUsed;
  }
}
