// Where a shot is seen from. The projection is parallel, so a capsule is a round-ended line and a
// gap on screen is to scale.

/**
 * @typedef {object} Projection
 * @property {(point: Vector) => number[]} project To x and y in pixels, and the depth in metres.
 * @property {number} scale Pixels in a metre.
 */

class Camera {
  static START = { turn: 0.6, tilt: 0.25 };
  /** Kept clear on each side of what is framed, for the buttons and labels. */
  static MARGIN_PX = 44;
  static LEAST_ZOOM = 0.02;
  static MOST_ZOOM = 60;

  constructor() {
    /** In radians, from the shot's own heading. */
    this.turn = Camera.START.turn;
    /** In radians, downwards. */
    this.tilt = Camera.START.tilt;
    this.zoom = 1;
    this.isAlongShot = false;
    /** @type {Framing} */
    this.framing = "target";
    this.heading = 0;
    this.centre = [0, 0, 0];
    this.focus = [0, 0, 0];
    /** The width and height of what is framed, in metres. */
    this.extent = [1, 1];
  }

  /** Right, up and ahead. */
  axes() {
    const yaw = this.heading + this.turn;
    const right = [Math.cos(yaw), 0, -Math.sin(yaw)];
    const level = Math.cos(this.tilt);
    const ahead = [-Math.sin(yaw) * level, -Math.sin(this.tilt), -Math.cos(yaw) * level];
    return [right, cross(right, ahead), ahead];
  }

  /**
   * Fits the scene to the canvas. The angles stay as the user left them, to compare shots by.
   * @param {Scene} scene
   */
  frame(scene) {
    const [x, y, z] = scene.direction;
    this.heading = Math.atan2(-x, -z);
    if (this.isAlongShot) {
      this.turn = 0;
      this.tilt = -Math.asin(clamp(y, -1, 1));
    }
    const axes = this.axes();
    const seen = scene.framed(this.framing).map((point) => axes.map((axis) => dot(point, axis)));
    const { least, most } = bounds(seen);
    const middle = lerp(least, most, 0.5);
    this.centre = axes.reduce((centre, axis, at) => plus(centre, axis, middle[at]), [0, 0, 0]);
    this.extent = minus(most, least).map((metres) => Math.max(metres, 0.1));
    this.focus = scene.focus;
    this.zoom = 1;
  }

  /**
   * @param {number} turn
   * @param {number} tilt
   */
  rotate(turn, tilt) {
    this.isAlongShot = false;
    this.turn += turn;
    this.tilt = clamp(this.tilt + tilt, -Math.PI / 2, Math.PI / 2);
  }

  /** @param {number} factor */
  zoomBy(factor) {
    this.zoom = clamp(this.zoom * factor, Camera.LEAST_ZOOM, Camera.MOST_ZOOM);
  }

  /**
   * @param {number} width
   * @param {number} height
   * @returns {Projection}
   */
  projection(width, height) {
    const [right, up, ahead] = this.axes();
    const room = [width, height].map((pixels) => Math.max(pixels - 2 * Camera.MARGIN_PX, 1));
    const scale = Math.min(room[0] / this.extent[0], room[1] / this.extent[1]) * this.zoom;
    // The square brings the focus to the middle of the canvas, not only to a fixed place on it.
    const middle = lerp(this.centre, this.focus, Math.max(0, 1 - this.zoom ** -2));
    /** @param {Vector} point */
    const project = (point) => {
      const offset = minus(point, middle);
      const x = width / 2 + dot(offset, right) * scale;
      const y = height / 2 - dot(offset, up) * scale;
      return [x, y, dot(offset, ahead)];
    };
    return { project, scale };
  }
}
