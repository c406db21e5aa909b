// The chosen shot, from any side.

class ShotView {
  /** The level is drawn at least this far around, so that nearby cover shows when zoomed in. */
  static LEAST_REACH_M = 4;

  constructor() {
    this.canvas = findIn(document, "#view", HTMLCanvasElement);
    this.camera = new Camera();
    /** @type {Scene | undefined} */
    this.scene = undefined;
    /** @type {{reach: number, part: LevelPart} | undefined} */
    this.level = undefined;

    byId("as-shooter").onclick = () => this.reframe({ isAlongShot: true });
    byId("close-up").onclick = () => this.reframe({ framing: "close" });
    byId("whole-shot").onclick = () => this.reframe({ framing: "whole" });
    byId("reset-view").onclick = () => this.reset();
    listenForPointers(this);
    listenForKeys(this, byId("shots-section"));
    new ResizeObserver(() => this.draw()).observe(this.canvas);
  }

  /** @param {Scene | undefined} scene */
  show(scene) {
    this.scene = scene;
    byId("overlay").hidden = !scene;
    if (scene) showLegend(scene);
    this.reframe({});
  }

  /** @param {{isAlongShot?: boolean, framing?: Framing}} settings */
  reframe(settings) {
    Object.assign(this.camera, settings);
    if (this.scene) this.camera.frame(this.scene);
    this.level = undefined;
    this.draw();
  }

  reset() {
    this.camera = new Camera();
    this.reframe({});
  }

  /**
   * @param {number} turn
   * @param {number} tilt
   */
  rotate(turn, tilt) {
    this.camera.rotate(turn, tilt);
    this.draw();
  }

  /** @param {number} factor */
  zoomBy(factor) {
    this.camera.zoomBy(factor);
    this.draw();
  }

  /**
   * More of the level is drawn as the view zooms out. That is in steps, because finding the part
   * reads every triangle.
   * @param {Scene} scene
   */
  levelPart(scene) {
    const { centre, extent, zoom } = this.camera;
    const framed = Math.max(ShotView.LEAST_REACH_M, 0.5 * Math.hypot(...extent) + 1);
    const reach = framed * 2 ** Math.max(0, Math.round(-Math.log2(zoom)));
    if (this.level?.reach !== reach)
      this.level = { reach, part: surroundings(scene, centre, reach) };
    return this.level.part;
  }

  draw() {
    const { pen, width, height } = clearCanvas(this.canvas);
    if (!this.scene) return;
    const projection = this.camera.projection(width, height);
    const level = this.levelPart(this.scene);
    byId("partial-level").hidden = !level.isPartial;
    drawLevel(pen, projection, level);
    drawScene(pen, projection, this.scene);
    labelPath(pen, projection, this.scene);
    labelTarget(pen, projection, this.scene);
    showScale(projection.scale);
  }
}
