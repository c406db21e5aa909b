// Drawing a scene. Everything is translucent, so that no wall or limb can hide the shot.

/** The corners of each of a box's faces, anticlockwise from outside. */
const BOX_FACES = [
  [0, 4, 6, 2],
  [1, 3, 7, 5],
  [0, 1, 5, 4],
  [2, 6, 7, 3],
  [0, 2, 3, 1],
  [4, 5, 7, 6],
];

/**
 * Whether a polygon on the canvas, where y runs downwards, is seen to turn anticlockwise.
 * @param {number[][]} polygon
 */
function isAnticlockwise(polygon) {
  const areas = polygon.map(([x, y], at) => {
    const [nextX, nextY] = polygon[(at + 1) % polygon.length];
    return x * nextY - nextX * y;
  });
  return sum(areas) < 0;
}

/**
 * @param {Pen} pen
 * @param {Projection} projection
 * @param {LevelPart} part
 */
function drawLevel(pen, { project }, { shades, edges, grid }) {
  const colour = colourOf("level");
  pen.fillStyle = colour;
  shades.forEach((polygons, shade) => {
    // One fill for a whole shade leaves no seams, but polygons that turn opposite ways would
    // cancel where they overlap.
    pen.beginPath();
    for (const polygon of polygons) {
      const seen = polygon.map(project);
      addLine(pen, isAnticlockwise(seen) ? seen : seen.reverse());
    }
    pen.globalAlpha = 0.08 + 0.035 * shade;
    pen.fill();
  });
  /** @param {Vector[]} line */
  const projectLine = (line) => line.map(project);
  pen.globalAlpha = 0.17;
  strokeLines(pen, grid.map(projectLine), colour, 1);
  pen.globalAlpha = 0.6;
  strokeLines(pen, edges.map(projectLine), colour, 1);
  pen.globalAlpha = 1;
}

/**
 * @param {Pen} pen
 * @param {Projection} projection
 * @param {{points: Vector[], radius: number}} shape As in a `Hitbox`.
 * @param {{colour: string, opacity: number, outline: number}} style
 */
function drawShape(pen, { project, scale }, { points, radius }, { colour, opacity, outline }) {
  const seen = points.map(project);
  pen.beginPath();
  if (seen.length > 2) {
    const faces = BOX_FACES.map((face) => face.map((corner) => seen[corner]));
    for (const face of faces.filter(isAnticlockwise)) {
      addLine(pen, face);
      pen.closePath();
    }
  } else {
    const [a, b = a] = seen;
    const across = Math.atan2(b[1] - a[1], b[0] - a[0]) + Math.PI / 2;
    const pixels = Math.abs(radius) * scale;
    pen.arc(a[0], a[1], pixels, across, across + Math.PI);
    pen.arc(b[0], b[1], pixels, across + Math.PI, across + 2 * Math.PI);
    pen.closePath();
  }
  pen.fillStyle = colour;
  pen.globalAlpha = opacity;
  pen.fill();
  pen.globalAlpha = 1;
  pen.strokeStyle = colour;
  pen.lineWidth = outline;
  pen.stroke();
}

/**
 * @param {Pen} pen
 * @param {Projection} projection
 * @param {Scene} scene
 */
function drawBodies(pen, projection, { present, rewound, marked, shot }) {
  // A body that has not moved would hide its other self, so the present one is then an outline.
  const isCovered =
    present.length > 0 &&
    distance(middleOf(outerPoints(present)), middleOf(outerPoints(rewound))) < 0.02;
  const now = { colour: colourOf("present"), opacity: isCovered ? 0 : 0.3, outline: 1.2 };
  for (const hitbox of present) {
    drawShape(pen, projection, isCovered ? grown(hitbox, 2.5 / projection.scale) : hitbox, now);
  }

  const then = { colour: colourOf("rewound"), opacity: 0.3, outline: 1.2 };
  for (const hitbox of rewound) drawShape(pen, projection, hitbox, then);

  if (!marked) return;
  const hit = { colour: colourOf("struck"), opacity: 0.85, outline: 1.2 };
  const nearest = { colour: colourOf("nearest"), opacity: 0.55, outline: 1.5 };
  drawShape(pen, projection, marked, shot.outcome === "hit" ? hit : nearest);
}

/**
 * @param {Hitbox} hitbox
 * @param {number} metres
 */
function grown({ points, radius }, metres) {
  if (points.length <= 2) return { points, radius: radius + metres };
  const centre = middleOf(points);
  return {
    points: points.map((at) => plus(at, normalised(minus(at, centre)), 2 * metres)),
    radius,
  };
}

/**
 * @param {Pen} pen
 * @param {number[]} place
 * @param {number} radius
 * @param {string} colour
 */
function drawDot(pen, [x, y], radius, colour) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.strokeStyle = colourOf("ground");
  pen.lineWidth = 2;
  pen.stroke();
  pen.fillStyle = colour;
  pen.fill();
}

/**
 * @param {Pen} pen
 * @param {Projection} projection
 * @param {Scene} scene
 */
function drawPath(pen, projection, { path, beyond, end, closest, radius, shot }) {
  const { project, scale } = projection;
  const colour = colourOf("trace");
  if (radius > 0) {
    pen.lineCap = "round";
    pen.globalAlpha = 0.12;
    strokeLine(pen, path.map(project), colour, 2 * radius * scale);
    pen.lineCap = "butt";
    drawShape(
      pen,
      projection,
      { points: [closest], radius },
      { colour, opacity: 0.12, outline: 1 },
    );
  }
  pen.setLineDash([4, 6]);
  strokeLine(pen, beyond.map(project), colourOf("muted"), 1.5);
  pen.setLineDash([]);
  strokeLine(pen, path.map(project), colour, 2);
  if (shot.outcome === "hit") drawDot(pen, project(end), 4.5, colourOf("struck"));
  else drawDot(pen, project(end), 3, colour);
}

/**
 * A line with a bar across each end, as on a technical drawing.
 * @param {Pen} pen
 * @param {Projection} projection
 * @param {Vector[]} gap
 */
function drawGap(pen, { project }, gap) {
  const ends = gap.map(project);
  const across = normalised([ends[0][1] - ends[1][1], ends[1][0] - ends[0][0], 0]);
  const bars = ends.map((end) => [plus(end, across, 6), plus(end, across, -6)]);
  strokeLines(pen, [ends, ...bars], colourOf("gap"), 2);
}

/**
 * @param {Pen} pen
 * @param {Projection} projection
 * @param {Scene} scene
 */
function drawScene(pen, projection, scene) {
  drawBodies(pen, projection, scene);
  if (scene.gap) drawGap(pen, projection, scene.gap);
  drawPath(pen, projection, scene);
}
