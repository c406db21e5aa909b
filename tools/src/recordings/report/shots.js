// The list of shots, and its filters.

const NO_FILTERS = { shooter: "", outcome: "", search: "" };

/** @param {Shot} shot */
function resultCell(shot) {
  const cell = [element("span", `dot ${shot.outcome}`), shot.result];
  if (shot.clamped) cell.push(" ", element("span", "tag", `clamped: ${shot.clamped}`));
  return cell;
}

class ShotList {
  /**
   * @param {Match} match
   * @param {(changes: Partial<State>, gesture: Gesture) => void} onChange
   */
  constructor(match, onChange) {
    this.match = match;
    this.search = new ShotSearch(match);
    this.byShooter = findIn(document, "#by-shooter", HTMLSelectElement);
    this.byOutcome = findIn(document, "#by-outcome", HTMLSelectElement);
    this.byText = findIn(document, "#by-text", HTMLInputElement);
    /** The filters and the order of what is listed, to tell when they change. */
    this.listedFor = "";

    /** @type {Column<Shot>[]} */
    const columns = [
      numberColumn("Shot", (shot) => shot.number, String),
      numberColumn("Time", (shot) => shot.time, formatTime),
      textColumn("Shooter", (shot) => match.shooterName(shot)),
      textColumn("Weapon", (shot) => shot.weapon),
      numberColumn("Back", (shot) => shot.backMs, withUnit("ms", 0)),
      numberColumn("Miss", (shot) => shot.missCm, formatMiss),
      textColumn("Result", (shot) => shot.result, resultCell),
    ];
    this.table = new Table(
      "shots",
      columns,
      (shot, gesture) => onChange({ shot: String(shot.number), player: "" }, gesture),
      (sort) => onChange({ sort, shot: "", player: "" }, "step"),
    );

    this.byShooter.append(...match.playerOptions());
    this.byShooter.onchange = () => onChange({ shooter: this.byShooter.value }, "step");
    this.byOutcome.onchange = () => onChange({ outcome: this.byOutcome.value }, "step");
    this.byText.oninput = () => onChange({ search: this.byText.value }, "typing");
    byId("filters").onsubmit = (event) => event.preventDefault();
    byId("clear-filters").onclick = () => {
      onChange(NO_FILTERS, "step");
      this.table.table.focus({ preventScroll: true });
    };
  }

  /**
   * Sets the controls and the list together, and returns the settings that could be applied.
   * @param {State} state
   */
  show(state) {
    const shooter = selectOption(this.byShooter, state.shooter);
    const outcome = selectOption(this.byOutcome, state.outcome);
    const { search, sort } = state;
    // Assigning even the same text would interrupt an input method.
    if (this.byText.value !== search) this.byText.value = search;

    const wanted = JSON.stringify([shooter, outcome, search, sort]);
    if (wanted !== this.listedFor) {
      this.listedFor = wanted;
      const isFound = this.search.matcher(search);
      const listed = this.match.shots.filter((shot) => {
        if (shooter && shot.shooter !== Number(shooter)) return false;
        if (outcome === "clamped" ? !shot.clamped : outcome && shot.outcome !== outcome)
          return false;
        return isFound(shot);
      });
      this.table.show(listed, sort);
      byId("no-match").hidden = listed.length > 0 || this.match.shots.length === 0;
    }
    return { shooter, outcome, search, sort: this.table.order };
  }
}
