// Every correction with its cause, and how many each cause made.

/**
 * Each cause with its count, the commonest first.
 * @param {Correction[]} corrections
 */
function countCauses(corrections) {
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const { cause, count } of corrections) counts.set(cause, (counts.get(cause) ?? 0) + count);
  return [...counts].sort((a, b) => b[1] - a[1]);
}

/**
 * As in "respawn ×12, push".
 * @param {Correction[]} corrections
 */
function describeCauses(corrections) {
  return countCauses(corrections)
    .map(([cause, count]) => (count === 1 ? cause : `${cause} ×${formatCount(count)}`))
    .join(", ");
}

class CorrectionList {
  /**
   * @param {Match} match
   * @param {(changes: Partial<State>, gesture: Gesture) => void} onChange
   * @param {(correction: Correction, gesture: Gesture) => void} onChoose
   */
  constructor(match, onChange, onChoose) {
    this.match = match;
    this.byPlayer = findIn(document, "#by-corrected", HTMLSelectElement);
    this.byCause = findIn(document, "#by-cause", HTMLSelectElement);
    this.listedFor = "";

    /** @type {Column<Correction>[]} */
    const columns = [
      numberColumn("Time", (correction) => correction.time, formatTime),
      textColumn("Player", (correction) => correction.player?.name ?? "someone"),
      numberColumn("Count", (correction) => correction.count),
      textColumn("Cause", (correction) => correction.cause),
    ];
    this.table = new Table("corrections", columns, (correction, gesture) => {
      this.table.choose(correction);
      onChoose(correction, gesture);
    });

    this.byPlayer.append(...match.playerOptions());
    const causes = [...new Set(match.data.causes)].sort(compareNames);
    for (const cause of causes) this.byCause.append(new Option(cause, cause));
    this.byPlayer.onchange = () => onChange({ corrected: this.byPlayer.value }, "step");
    this.byCause.onchange = () => onChange({ cause: this.byCause.value }, "step");
    byId("corrections-split").hidden = match.corrections.length === 0;
    byId("no-corrections").hidden = match.corrections.length > 0;
  }

  /**
   * Sets the controls and the list together, and returns the settings that could be applied.
   * @param {State} state
   */
  show(state) {
    const corrected = selectOption(this.byPlayer, state.corrected);
    const cause = selectOption(this.byCause, state.cause);
    const wanted = JSON.stringify([corrected, cause]);
    if (wanted !== this.listedFor) {
      this.listedFor = wanted;
      const player = corrected ? this.match.playerById.get(Number(corrected)) : undefined;
      const all = player?.corrected ?? this.match.corrections;
      this.table.show(cause ? all.filter((correction) => correction.cause === cause) : all);
      this.showCauses(all, player);
    }
    return { corrected, cause };
  }

  /**
   * @param {Correction[]} corrections
   * @param {Player | undefined} player
   */
  showCauses(corrections, player) {
    const counts = countCauses(corrections);
    const rows = document.createDocumentFragment();
    for (const [cause, count] of counts) {
      const bar = element("span", "bar");
      bar.style.width = `${(100 * count) / counts[0][1]}%`;
      const figure = element("span", "number", formatCount(count));
      rows.append(element("li", "", isolated(cause), figure, bar));
    }
    byId("causes").replaceChildren(rows);
    byId("causes-of").replaceChildren(player ? isolated(player.name) : "every player");
  }
}
