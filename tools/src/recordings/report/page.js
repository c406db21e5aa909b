// Joins the parts. A control never changes the page itself: it asks for a change of `State`, which
// is then shown and written to the address. Back and Forward show a state the same way.

class Page {
  /** @param {Match} match */
  constructor(match) {
    this.match = match;
    this.state = DEFAULT_STATE;
    /** @type {Shot | undefined} */
    this.shot = undefined;
    this.explanation = byId("explanation");
    /** Settles when the chosen shot's explanation is on the page. */
    this.explained = Promise.resolve();

    const change = this.change.bind(this);
    showSummary(match);
    this.view = new ShotView();
    this.shots = new ShotList(match, change);
    this.links = new LinkCharts(match, change);
    this.players = makePlayerTable(match, (player, gesture) => {
      change({ player: String(player.id) }, gesture);
    });
    this.corrections = new CorrectionList(match, change, ({ player, time }, gesture) => {
      if (player) change({ player: String(player.id) }, gesture);
      this.links.moveCursorToEvent(time);
    });
    this.addressBar = new AddressBar((state) => this.open(state));

    this.open(parseAddress(location.hash));
    if (location.hash.startsWith("#shot-")) this.revealExplanation();
  }

  /**
   * Shows what an address asks for.
   * @param {State} wanted
   */
  open(wanted) {
    const number = /^\d+$/.test(wanted.shot) ? Number(wanted.shot) : undefined;
    const named = this.match.shots.find((shot) => shot.number === number);
    this.state = { ...wanted, ...this.shots.show(wanted) };
    if (named && !this.shots.table.rows.includes(named)) {
      // Someone has edited the number in the address, and wants that shot whatever the filters.
      this.state = { ...this.state, ...this.shots.show({ ...wanted, ...NO_FILTERS }) };
      history.replaceState(null, "", formatAddress(this.state));
    }
    const { shooter, outcome, search, sort } = this.state;
    const { rows } = this.shots.table;
    const isPlain = !(shooter || outcome || search || sort);
    const firstHit = isPlain ? rows.find((shot) => shot.outcome === "hit") : undefined;
    this.show(wanted.shot ? named : (firstHit ?? rows.at(0)));
  }

  /**
   * Does what a control asks for. The chosen shot stays chosen for as long as it is listed.
   * @param {Partial<State>} changes
   * @param {Gesture} gesture
   */
  change(changes, gesture) {
    const wanted = { ...this.state, shot: String(this.shot?.number ?? ""), ...changes };
    this.state = { ...wanted, ...this.shots.show(wanted) };
    const { rows } = this.shots.table;
    const number = wanted.shot ? Number(wanted.shot) : undefined;
    const shot = rows.find((each) => each.number === number) ?? rows.at(0);
    this.state.shot = String(shot?.number ?? "");
    this.show(shot);
    this.addressBar.write(this.state, gesture);
    if (changes.shot && matchMedia("(max-width: 900px)").matches) this.revealExplanation();
  }

  /** @param {Shot | undefined} shot */
  show(shot) {
    const { playerById, players } = this.match;
    const named = players.find((player) => String(player.id) === this.state.player);
    const player = named ?? (shot && playerById.get(shot.shooter)) ?? players.at(0);
    this.state = { ...this.state, ...this.corrections.show(this.state) };
    this.shots.table.choose(shot);
    this.players.choose(player);
    this.links.showPlayer(player);

    if (shot && shot === this.shot) return;
    this.shot = shot;
    this.links.showShot(shot);
    if (shot) this.explained = this.explain(shot);
    else this.showLines(this.whyNoShot());
  }

  whyNoShot() {
    const { shots } = this.match;
    const missing = this.state.shot ? [`There is no shot ${this.state.shot} in this match.`] : [];
    if (!shots.length) return [...missing, "Nobody fired in this match."];
    if (!missing.length) return [];
    const numbers = shots.map((shot) => shot.number);
    return [...missing, `Its shots are numbered from ${smallest(numbers)} to ${largest(numbers)}.`];
  }

  /** @param {Shot} shot */
  async explain(shot) {
    try {
      const detail = await this.match.detail(shot);
      const triangles = detail.level === null ? undefined : await this.match.level(detail.level);
      // Another shot may have been chosen while this one was being inflated.
      if (shot !== this.shot) return;
      this.showLines(detail.lines, new Scene(shot, detail, this.match.data.skeletons, triangles));
    } catch (error) {
      const advice = `This page may be damaged; write the report again. (${error})`;
      if (shot === this.shot) this.showLines([`Shot ${shot.number} cannot be shown.`, advice]);
    }
  }

  /**
   * @param {string[]} lines
   * @param {Scene} [scene]
   */
  showLines(lines, scene) {
    this.explanation.replaceChildren(...lines.map((line) => element("p", "", line)));
    this.explanation.scrollTop = 0;
    this.view.show(scene);
  }

  /** Scrolls the window as little as it can to show the list, the view and the explanation. */
  async revealExplanation() {
    await this.explained;
    byId("shots-split").scrollIntoView({ block: "nearest" });
    this.explanation.scrollIntoView({ block: "nearest" });
  }
}

const page = new Page(new Match(JSON.parse(byId("data").textContent)));
