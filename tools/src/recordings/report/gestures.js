// Rotating and zooming the view by mouse, touch and keyboard.

const PIXELS_IN_A_RADIAN = 120;
const KEY_ZOOM = 1.25;

/** @type {Record<string, number[] | undefined>} */
const KEY_ROTATIONS = {
  ArrowLeft: [0.1, 0],
  ArrowRight: [-0.1, 0],
  ArrowUp: [0, -0.1],
  ArrowDown: [0, 0.1],
};

/** @type {Record<string, number | undefined>} */
const KEY_ZOOMS = { "+": KEY_ZOOM, "=": KEY_ZOOM, "-": 1 / KEY_ZOOM, _: 1 / KEY_ZOOM };

/**
 * One pointer rotates, and two pinch.
 * @param {ShotView} view
 */
function listenForPointers(view) {
  const { canvas } = view;
  /** @type {Map<number, Vector>} */
  const pressed = new Map();
  canvas.onpointerdown = (event) => {
    if (event.button !== 0) return;
    pressed.set(event.pointerId, [event.clientX, event.clientY, 0]);
    canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointerup = canvas.onpointercancel = (event) => pressed.delete(event.pointerId);
  canvas.onpointermove = (event) => {
    const from = pressed.get(event.pointerId);
    if (!from) return;
    const to = [event.clientX, event.clientY, 0];
    const other = [...pressed.values()].find((place) => place !== from);
    pressed.set(event.pointerId, to);
    if (other) view.zoomBy(Math.max(distance(to, other), 1) / Math.max(distance(from, other), 1));
    else
      view.rotate((from[0] - to[0]) / PIXELS_IN_A_RADIAN, (to[1] - from[1]) / PIXELS_IN_A_RADIAN);
  };

  /** @param {WheelEvent} event */
  const handleWheel = (event) => {
    event.preventDefault();
    // A pinch on a touchpad arrives as small turns of the wheel with Control held.
    const turned = event.ctrlKey ? clamp(event.deltaY * 6, -120, 120) : event.deltaY;
    view.zoomBy(Math.exp(-turned / 600));
  };
  canvas.addEventListener("wheel", handleWheel, { passive: false });
}

/**
 * The keys that zoom work anywhere in `section`, so that the list can keep the focus.
 * @param {ShotView} view
 * @param {HTMLElement} section
 */
function listenForKeys(view, section) {
  section.onkeydown = (event) => {
    const { key, target } = event;
    const takesText = target instanceof HTMLInputElement || target instanceof HTMLSelectElement;
    if (takesText || isBrowserShortcut(event)) return;
    const isOnCanvas = target === view.canvas;
    const rotation = KEY_ROTATIONS[key];
    const zoom = KEY_ZOOMS[key];
    if (zoom) view.zoomBy(zoom);
    else if (key === "0" || (isOnCanvas && key === "Home")) view.reset();
    else if (isOnCanvas && rotation) view.rotate(rotation[0], rotation[1]);
    else return;
    event.preventDefault();
  };
}
