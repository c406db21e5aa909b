// The part of a level that is near a shot: its faces, their edges, and a grid on them for scale.

/**
 * @typedef {object} LevelPart
 * @property {Vector[][][]} shades Polygons, in groups from the darkest to the lightest.
 * @property {Vector[][]} edges
 * @property {Vector[][]} grid
 * @property {boolean} [isPartial] Whether there were too many triangles to draw them all.
 *
 * @typedef {{least: Vector, most: Vector}} Box
 */

/** More than this would make rotating the view stutter, so only the nearest are drawn. */
const MOST_TRIANGLES = 3000;
const SHADES = 4;
const LIGHT = normalised([0.8, 0.15, 0.45]);
/** Two faces that meet at less than about 18° have no edge drawn between them. */
const SMOOTH_COSINE = 0.95;

/**
 * The square of the distance from `box` to the box around the triangle at `start`.
 * @param {Float32Array} floats
 * @param {number} start
 * @param {Box} box
 */
function squaredDistanceToBox(floats, start, { least, most }) {
  let squared = 0;
  for (let axis = 0; axis < 3; axis++) {
    const at = start + axis;
    const low = Math.min(floats[at], floats[at + 3], floats[at + 6]);
    const high = Math.max(floats[at], floats[at + 3], floats[at + 6]);
    const apart = Math.max(0, low - most[axis], least[axis] - high);
    squared += apart * apart;
  }
  return squared;
}

/**
 * The triangles that reach into `box`; if there are too many, those nearest to one of `places`.
 * @param {Float32Array} floats
 * @param {Box} box
 * @param {Vector[]} places
 */
function trianglesIn(floats, box, places) {
  let starts = [];
  for (let start = 0; start + 9 <= floats.length; start += 9) {
    if (squaredDistanceToBox(floats, start, box) === 0) starts.push(start);
  }
  const isPartial = starts.length > MOST_TRIANGLES;
  if (isPartial) {
    const boxes = places.map((place) => bounds([place]));
    const distances = Float64Array.from(starts, (start) => {
      return smallest(boxes.map((place) => squaredDistanceToBox(floats, start, place)));
    });
    const furthest = distances.slice().sort()[MOST_TRIANGLES - 1];
    const tied = starts.filter((_, at) => distances[at] === furthest);
    starts = starts.filter((_, at) => distances[at] < furthest).concat(tied);
  }
  const triangles = starts.slice(0, MOST_TRIANGLES).map((start) => {
    return [0, 3, 6].map((at) => [...floats.subarray(start + at, start + at + 3)]);
  });
  return { triangles, isPartial };
}

/**
 * Where a polygon's sides cross a plane, and the polygon that is left on one side of the plane.
 * @param {Vector[]} polygon
 * @param {(point: Vector) => number} height Above the plane, on the side that is kept.
 */
function cutPolygon(polygon, height) {
  /** @type {Vector[]} */
  const kept = [];
  /** @type {Vector[]} */
  const crossings = [];
  polygon.forEach((from, at) => {
    const to = polygon[(at + 1) % polygon.length];
    const [start, end] = [from, to].map(height);
    if (start >= 0) kept.push(from);
    if (Math.min(start, end) >= 0 || Math.max(start, end) < 0) return;
    const crossing = lerp(from, to, start / (start - end));
    kept.push(crossing);
    crossings.push(crossing);
  });
  return { kept, crossings };
}

/**
 * @param {Vector[]} polygon It may be a line of two points.
 * @param {Box} box
 */
function clipToBox(polygon, { least, most }) {
  return AXES.reduce((whole, axis) => {
    const { kept } = cutPolygon(whole, (point) => point[axis] - least[axis]);
    return cutPolygon(kept, (point) => most[axis] - point[axis]).kept;
  }, polygon);
}

/**
 * A metre, unless that would make too many lines.
 * @param {Box} box
 */
const gridStep = ({ least, most }) => roundUp(Math.max(1, (most[0] - least[0]) / 32));

/**
 * @param {Vector[]} polygon
 * @param {Vector} normal
 * @param {number} step
 */
function gridOn(polygon, normal, step) {
  const { least, most } = bounds(polygon);
  const lines = [];
  // The axis that the face most nearly faces would only add contour lines.
  const lengths = normal.map(Math.abs);
  for (const axis of AXES.filter((each) => each !== lengths.indexOf(largest(lengths)))) {
    for (let line = Math.ceil(least[axis] / step); line <= most[axis] / step; line++) {
      lines.push(cutPolygon(polygon, (point) => point[axis] - line * step).crossings);
    }
  }
  return lines;
}

/**
 * @param {Vector[][]} triangles
 * @param {Box} box
 * @returns {LevelPart}
 */
function outlineLevel(triangles, box) {
  const step = gridStep(box);
  /** @type {Vector[][][]} */
  const shades = Array.from({ length: SHADES }, () => []);
  const grid = [];
  /** @type {Map<string, {ends: Vector[], normal: Vector, isSmooth: boolean | undefined}>} */
  const sides = new Map();
  for (const corners of triangles) {
    const normal = normalised(cross(minus(corners[1], corners[0]), minus(corners[2], corners[0])));
    const polygon = clipToBox(corners, box);
    if (polygon.length < 3) continue;
    const light = Math.abs(dot(normal, LIGHT));
    shades[Math.min(Math.floor(light * SHADES), SHADES - 1)].push(polygon);
    grid.push(...gridOn(polygon, normal, step));

    corners.forEach((corner, at) => {
      const ends = [corner, corners[(at + 1) % 3]];
      const key = ends.map(String).sort().join(" ");
      const shared = sides.get(key);
      if (!shared) sides.set(key, { ends, normal, isSmooth: undefined });
      else if (Math.abs(dot(normal, shared.normal)) < SMOOTH_COSINE) shared.isSmooth = false;
      else shared.isSmooth ??= true;
    });
  }
  const creases = [...sides.values()].filter(({ isSmooth }) => !isSmooth);
  return { shades, grid, edges: creases.map(({ ends }) => clipToBox(ends, box)) };
}

/**
 * What surrounds a scene, within `reach` of `middle` along each axis. With no level, that is a
 * bare grid under the target.
 * @param {Scene} scene
 * @param {Vector} middle
 * @param {number} reach
 * @returns {LevelPart}
 */
function surroundings(scene, middle, reach) {
  const box = bounds(pointsAround(middle, reach));
  if (scene.triangles) {
    const places = scene.isStopped ? [scene.focus, scene.end] : [scene.focus];
    const { triangles, isPartial } = trianglesIn(scene.triangles, box, places);
    return { ...outlineLevel(triangles, box), isPartial };
  }
  if (!scene.rewound.length) return { shades: [], edges: [], grid: [] };
  const floor = bounds(outerPoints(scene.rewound)).least[1];
  const { least, most } = box;
  const corners = [
    [least[0], floor, least[2]],
    [least[0], floor, most[2]],
    [most[0], floor, most[2]],
    [most[0], floor, least[2]],
  ];
  return { shades: [], edges: [], grid: gridOn(corners, [0, 1, 0], gridStep(box)) };
}
