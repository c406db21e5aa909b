// A shot's detail as shapes in the world, and what of it the camera should frame.

/**
 * @typedef {object} Hitbox
 * @property {string} name
 * @property {Vector[]} points A sphere's centre, a capsule's two ends, or a box's eight corners.
 *   Bits 0, 1 and 2 of a corner's index give its side along the box's three axes.
 * @property {number} radius It is 0 for a box.
 *
 * @typedef {"target" | "close" | "whole"} Framing
 */

/**
 * @param {Pose} pose
 * @param {Bone[][]} skeletons
 * @returns {Hitbox[]}
 */
function hitboxesOf(pose, skeletons) {
  const unread = [...pose.points];
  const takePoint = () => plus(pose.centre, unread.splice(0, 3), 0.01);
  return skeletons[pose.skeleton].map((bone) => {
    const { name } = bone;
    if ("sphere" in bone) return { name, points: [takePoint()], radius: bone.sphere };
    if ("capsule" in bone)
      return { name, points: [takePoint(), takePoint()], radius: bone.capsule };
    const centre = takePoint();
    const rotation = normalised(unread.splice(0, 4));
    const points = Array.from({ length: 8 }, (_, corner) => {
      const offset = bone.box.map((half, axis) => (corner & (1 << axis) ? half : -half));
      return plus(centre, rotated(offset, rotation));
    });
    return { name, points, radius: 0 };
  });
}

/**
 * Six points that enclose a sphere closely enough to frame it.
 * @param {Vector} centre
 * @param {number} radius
 */
function pointsAround(centre, radius) {
  return AXES.flatMap((axis) => {
    const along = AXES.map((other) => Number(other === axis));
    return [plus(centre, along, radius), plus(centre, along, -radius)];
  });
}

/** @param {Hitbox[]} hitboxes */
function outerPoints(hitboxes) {
  return hitboxes.flatMap(({ points, radius }) => points.flatMap((at) => pointsAround(at, radius)));
}

/**
 * The point of `path` that is nearest to `point`, and the path's direction there.
 * @param {Vector[]} path
 * @param {Vector} point
 */
function nearestOnPath(path, point) {
  let nearest = { at: path[0], direction: [0, 0, -1], apart: Infinity };
  for (let index = 1; index < path.length; index++) {
    const start = path[index - 1];
    const length = distance(path[index], start);
    const direction = normalised(minus(path[index], start));
    const at = plus(start, direction, clamp(dot(minus(point, start), direction), 0, length));
    const apart = distance(at, point);
    if (length > 0 && apart < nearest.apart) nearest = { at, direction, apart };
  }
  return nearest;
}

class Scene {
  /** The present body is framed only if it is within this many body sizes of the rewound one. */
  static FURTHEST_PRESENT = 4;

  /**
   * @param {Shot} shot
   * @param {Detail} detail
   * @param {Bone[][]} skeletons
   * @param {Float32Array | undefined} triangles The level's.
   */
  constructor(shot, { path, beyond, radius, target }, skeletons, triangles) {
    this.shot = shot;
    this.triangles = triangles;
    this.path = path;
    this.end = path[path.length - 1];
    this.beyond = beyond.length ? [this.end, ...beyond] : [];
    /** Whether something stopped the shot short of its target. */
    this.isStopped = shot.outcome === "blocked" || beyond.length > 0;
    this.radius = radius;
    this.rewound = target ? hitboxesOf(target.rewound, skeletons) : [];
    this.present = target?.present ? hitboxesOf(target.present, skeletons) : [];
    /** The hitbox that was hit, or else the nearest. */
    this.marked = target ? this.rewound.at(target.bone) : undefined;
    this.gap = target?.gap ?? undefined;

    const wholePath = [...path, ...beyond];
    const passed = this.marked && shot.outcome !== "hit" ? middleOf(this.marked.points) : this.end;
    const { at, direction } = nearestOnPath(wholePath, this.gap?.[0] ?? passed);
    /** The centre of the ray or the swept sphere, where it hit or came nearest. */
    this.closest = at;
    this.direction = direction;
    /** What zooming in closes on. */
    this.focus = this.gap ? lerp(this.gap[0], this.gap[1], 0.5) : at;
  }

  /**
   * The points that must be on screen.
   * @param {Framing} framing
   */
  framed(framing) {
    const { rewound, present, marked } = this;
    const shotThere = [...pointsAround(this.closest, this.radius), ...(this.gap ?? [])];
    if (framing === "close") {
      if (!marked) return pointsAround(this.end, 1);
      // Half as much again, so that the neighbouring bones show where on the body this is.
      const near = [...shotThere, ...outerPoints([marked])];
      const middle = middleOf(near);
      return near.map((point) => lerp(middle, point, 1.5));
    }
    const body = outerPoints(rewound);
    const points = [...shotThere, ...body];
    if (framing === "whole" || !body.length) {
      return [
        ...points,
        ...this.path,
        ...pointsAround(this.end, 1),
        ...pointsAround(this.path[0], 1),
      ];
    }
    const { least, most } = bounds(body);
    const size = distance(least, most);
    const bodyNow = outerPoints(present);
    const moved = bodyNow.length ? distance(middleOf(bodyNow), middleOf(body)) : Infinity;
    const framedNow = moved < Scene.FURTHEST_PRESENT * size ? bodyNow : [];
    // What stopped a shot is the answer to why it missed, however far away that is.
    const obstacle = this.isStopped ? pointsAround(this.end, size / 4) : [];
    return [...points, ...framedNow, ...obstacle];
  }
}
