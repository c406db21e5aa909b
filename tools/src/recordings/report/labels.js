// The words over the view: the marked bone's name, the gap's size, the legend and the scale.

const LABEL_OFFSET_PX = 22;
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
  const left = clamp(x + right - (right < 0 ? offsetWidth : 0), 4, width - offsetWidth - 4);
  const top = clamp(y + down - offsetHeight / 2, 4, height - offsetHeight - 4);
  label.style.translate = `${Math.round(left)}px ${Math.round(top)}px`;
  const edge = [clamp(x, left, left + offsetWidth), top + offsetHeight / 2];
  strokeLine(pen, [[x, y], edge], colourOf("muted"), 1);
}

/**
 * @param {Pen} pen
 * @param {Projection} projection
 * @param {Scene} scene
 */
function placeLabels(pen, { project }, { marked, rewound, gap, focus, end, shot }) {
  const [boneLabel, gapLabel, endLabel] = ["bone-label", "gap-label", "end-label"].map(byId);
  endLabel.hidden = shot.outcome !== "blocked";
  placeLabel(pen, endLabel, project(end), [LABEL_OFFSET_PX, LABEL_OFFSET_PX]);

  boneLabel.hidden = !marked;
  gapLabel.hidden = !gap;
  if (!marked) return;
  // Both go to the side of the body that the shot is on, one above the other.
  const bone = project(middleOf(marked.points));
  const passed = project(focus);
  const side = passed[0] < project(middleOf(outerPoints(rewound)))[0] ? -1 : 1;
  const outermost = Math.max(...[bone, passed].map(([x]) => x * side));
  const right = (outermost + 2 * LABEL_OFFSET_PX) * side;
  const down = bone[1] > passed[1] + LABEL_OFFSET_PX ? LABEL_OFFSET_PX : -LABEL_OFFSET_PX;

  boneLabel.textContent = marked.name;
  boneLabel.className = shot.outcome === "hit" ? "label struck" : "label nearest";
  placeLabel(pen, boneLabel, bone, [right - bone[0], down]);
  gapLabel.textContent = shot.missCm === null ? "" : formatMiss(shot.missCm);
  placeLabel(pen, gapLabel, passed, [right - passed[0], -down]);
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
