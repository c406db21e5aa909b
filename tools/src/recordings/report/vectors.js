// Points and directions in the world.

/** @typedef {number[]} Vector Its x, y and z. */

const AXES = [0, 1, 2];

/** @type {(a: Vector, b: Vector, times?: number) => Vector} */
const plus = (a, b, times = 1) => [a[0] + b[0] * times, a[1] + b[1] * times, a[2] + b[2] * times];

/** @type {(a: Vector, b: Vector) => Vector} */
const minus = (a, b) => plus(a, b, -1);

/** @type {(a: Vector, b: Vector) => number} */
const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];

/** @type {(a: Vector, b: Vector) => Vector} */
const cross = (a, b) => [
  a[1] * b[2] - a[2] * b[1],
  a[2] * b[0] - a[0] * b[2],
  a[0] * b[1] - a[1] * b[0],
];

/** @type {(a: Vector, b: Vector) => number} */
const distance = (a, b) => Math.hypot(...minus(a, b));

/** @type {(a: Vector, b: Vector, share: number) => Vector} */
const lerp = (a, b, share) => plus(a, minus(b, a), share);

/**
 * Scales to a length of 1, and leaves zero as it is.
 * @param {number[]} values
 */
function normalised(values) {
  const length = Math.hypot(...values) || 1;
  return values.map((value) => value / length);
}

/**
 * @param {Vector} vector
 * @param {number[]} quaternion Its x, y, z and w, of length 1.
 */
function rotated(vector, quaternion) {
  const across = cross(quaternion, vector);
  return plus(plus(vector, across, 2 * quaternion[3]), cross(quaternion, across), 2);
}

/**
 * The least and the greatest corner of the box around `points`.
 * @param {Vector[]} points
 */
function bounds(points) {
  const along = AXES.map((axis) => points.map((point) => point[axis]));
  return { least: along.map(smallest), most: along.map(largest) };
}

/** @param {Vector[]} points */
function middleOf(points) {
  const { least, most } = bounds(points);
  return lerp(least, most, 0.5);
}
