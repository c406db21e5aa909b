// The chosen shot, from any side. The projection is parallel, so a capsule is a round-ended line
// and a gap on screen is to scale.

const plus = (a, b, times = 1) => a.map((value, axis) => value + b[axis] * times);
const minus = (a, b) => plus(a, b, -1);
const dot = (a, b) => sum(a.map((value, axis) => value * b[axis]));
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

function inWorld(pose, bones) {
  const root = pose.root_mm.map((mm) => mm / 1000);
  const yaw = (pose.yaw / 1024) * 2 * Math.PI;
  const [sin, cos] = [Math.sin(yaw), Math.cos(yaw)];
  const ends = pose.ends_cm.map(([x, y, z]) => plus(root, [x * cos + z * sin, y, z * cos - x * sin], 0.01));
  const whole = bones.slice(0, Math.floor(ends.length / 2));
  const hitboxes = whole.map(([, radius], bone) => ({ bone, radius, a: ends[2 * bone], b: ends[2 * bone + 1] }));
  return { root, hitboxes };
}

class ShotView {
  // Further apart than this, the present body is left out of the framing.
  static WIDEST_M = 8;

  constructor(canvas, bones) {
    Object.assign(this, { canvas, bones, turn: 0.6, tilt: 0.25, zoom: 1 });
    canvas.onpointerdown = (event) => {
      this.grip = [event.clientX, event.clientY];
      canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointerup = canvas.onpointercancel = () => (this.grip = undefined);
    canvas.onpointermove = (event) => {
      if (!this.grip) return;
      this.rotate((this.grip[0] - event.clientX) / 120, (event.clientY - this.grip[1]) / 120);
      this.grip = [event.clientX, event.clientY];
    };
    canvas.onkeydown = (event) => {
      const by = { ArrowLeft: [0.1, 0], ArrowRight: [-0.1, 0], ArrowUp: [0, -0.1], ArrowDown: [0, 0.1] }[event.key];
      if (!by) return;
      event.preventDefault();
      this.rotate(...by);
    };
    const wheel = (event) => {
      event.preventDefault();
      this.zoom = clamp(this.zoom * Math.exp(-event.deltaY / 600), 0.02, 12);
      this.draw();
    };
    canvas.addEventListener("wheel", wheel, { passive: false });
    new ResizeObserver(() => this.draw()).observe(canvas);
  }

  rotate(turn, tilt) {
    this.turn += turn;
    this.tilt = clamp(this.tilt + tilt, -1.5, 1.5);
    this.draw();
  }

  lookAlongTheShot() {
    if (!this.shot) return;
    [this.turn, this.tilt] = [0, -Math.asin(clamp(this.shot.direction[1], -1, 1))];
    this.draw();
  }

  show(detail, isHit) {
    this.shot = detail && this.stage(detail, isHit);
    this.zoom = 1;
    this.draw();
  }

  stage({ origin, far, length, target }, isHit) {
    const direction = minus(far, origin).map((value) => value / 1000);
    const end = plus(origin, direction, length);
    const shot = { origin, direction, end, isHit, bodies: [] };
    if (!target) {
      const centre = plus(origin, direction, length / 2);
      return { ...shot, centre, focus: end, span: Math.max(length, 3), floor: origin[1] - 1.65 };
    }
    const [rewound, present] = [target.rewound, target.present].map((pose) => inWorld(pose, this.bones));
    const focus = plus(origin, direction, target.distance);
    const chest = plus(rewound.root, [0, 0.95, 0]);
    const others = [plus(present.root, [0, 0.95, 0]), focus].map((point) => minus(point, chest));
    const framed = others.filter((offset) => Math.hypot(...offset) < ShotView.WIDEST_M);
    const widest = framed.reduce((a, b) => (Math.hypot(...b) > Math.hypot(...a) ? b : a), [0, 0, 0]);
    return {
      ...shot,
      focus,
      centre: plus(chest, [widest[0], widest[1] / 2, widest[2]], 0.5),
      span: Math.max(2.4, Math.hypot(...widest) * 0.75 + 1.4),
      floor: rewound.root[1],
      bone: target.bone,
      beyond: target.distance > length ? plus(focus, direction, 1) : undefined,
      bodies: [["present", present], ["rewound", rewound]],
    };
  }

  // Gives a function from the world to [x, y, depth], and the pixels in a metre.
  lens(width, height) {
    const { direction, centre, focus, span } = this.shot;
    const yaw = Math.atan2(-direction[0], -direction[2]) + this.turn;
    const [sin, cos, rise, level] = [Math.sin(yaw), Math.cos(yaw), Math.sin(this.tilt), Math.cos(this.tilt)];
    const [right, up, ahead] = [[cos, 0, -sin], [-sin * rise, level, -cos * rise], [-sin * level, -rise, -cos * level]];
    const scale = (Math.min(width, height) / span) * this.zoom;
    // Zooming in closes on the point where the shot passed.
    const middle = plus(centre, minus(focus, centre), Math.max(0, 1 - 1 / this.zoom));
    const project = (point) => {
      const offset = minus(point, middle);
      return [width / 2 + dot(offset, right) * scale, height / 2 - dot(offset, up) * scale, dot(offset, ahead)];
    };
    return { project, scale };
  }

  draw() {
    const { pen, width, height } = blank(this.canvas);
    if (!this.shot) return;
    const { project, scale } = this.lens(width, height);
    const { origin, end, beyond, isHit, bodies, bone } = this.shot;
    this.drawFloor(pen, project);

    for (const [name, body] of bodies) {
      const seen = body.hitboxes.map((hitbox) => ({ ...hitbox, a: project(hitbox.a), b: project(hitbox.b) }));
      for (const hitbox of seen.sort((p, q) => q.a[2] + q.b[2] - p.a[2] - p.b[2])) {
        const isStruck = isHit && name === "rewound" && hitbox.bone === bone;
        // A body that has not moved would hide its other self, so the present one is a hair wider.
        const radius = hitbox.radius * scale + (name === "present" ? 1.5 : 0);
        this.drawCapsule(pen, hitbox, radius, colourOf(isStruck ? "struck" : name), isStruck ? 0.85 : 0.3);
      }
    }
    stroke(pen, [project(origin), project(end)], colourOf("trace"), 2);
    if (beyond) {
      pen.setLineDash([4, 6]);
      stroke(pen, [project(end), project(beyond)], colourOf("muted"), 1);
      pen.setLineDash([]);
    }
    const [x, y] = project(end);
    pen.beginPath();
    pen.arc(x, y, isHit ? 4.5 : 3, 0, 2 * Math.PI);
    pen.fillStyle = colourOf(isHit ? "struck" : "trace");
    pen.strokeStyle = colourOf("ground");
    pen.stroke();
    pen.fill();
  }

  drawFloor(pen, project) {
    const { centre, floor, span } = this.shot;
    const step = 10 ** Math.max(0, Math.floor(Math.log10(span / 2)));
    const [x, z] = [centre[0], centre[2]].map((metres) => Math.round(metres / step) * step);
    const reach = 10 * step;
    for (let at = -reach; at <= reach; at += step) {
      for (const ends of [[[at, -reach], [at, reach]], [[-reach, at], [reach, at]]]) {
        stroke(pen, ends.map(([dx, dz]) => project([x + dx, floor, z + dz])), "#1b2330", 1);
      }
    }
  }

  drawCapsule(pen, { a, b }, radius, colour, opacity) {
    const across = Math.atan2(b[1] - a[1], b[0] - a[0]) + Math.PI / 2;
    pen.beginPath();
    pen.arc(a[0], a[1], Math.abs(radius), across, across + Math.PI);
    pen.arc(b[0], b[1], Math.abs(radius), across + Math.PI, across + 2 * Math.PI);
    pen.closePath();
    [pen.fillStyle, pen.strokeStyle, pen.lineWidth, pen.globalAlpha] = [colour, colour, 1.2, opacity];
    pen.fill();
    pen.globalAlpha = 1;
    pen.stroke();
  }
}
