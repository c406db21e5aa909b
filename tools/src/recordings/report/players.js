// The table of players.

/**
 * The golden angle keeps neighbours apart, however many there are.
 * @param {Player} player
 */
const playerColour = (player) => `hsl(${(player.id * 137.5 + 60) % 360} 75% 64%)`;

/** @param {Player} player */
function nameCell(player) {
  const swatch = element("span", "dot");
  swatch.style.background = playerColour(player);
  return [swatch, isolated(player.name)];
}

/** @param {Player} player */
function playedCell({ joined, left }) {
  const until = left ? `${formatTime(left[0])} (${left[1]})` : "the end";
  return [`${formatTime(joined)} to ${until}`];
}

/**
 * @param {Match} match
 * @param {(player: Player, gesture: Gesture) => void} onChoose
 */
function makePlayerTable(match, onChoose) {
  /** @type {(title: string, counts: (shot: Shot) => boolean) => Column<Player>} */
  const shotCount = (title, counts) => {
    return numberColumn(title, (player) => player.shots.filter(counts).length);
  };
  /** @type {(title: string, key: MeasureKey, format: (value: number) => string) => Column<Player>} */
  const linkMean = (title, key, format) => {
    return numberColumn(title, (player) => (player[key].length ? mean(player[key]) : null), format);
  };
  /** @param {Player} player */
  const causes = (player) => describeCauses(player.corrected);
  /** @type {Column<Player>[]} */
  const scores = [
    numberColumn("Kills", (player) => player.kills),
    numberColumn("Deaths", (player) => player.deaths),
  ];
  /** @type {Column<Player>[]} */
  const columns = [
    textColumn("Name", (player) => player.name, nameCell),
    ...(match.data.hasDeaths ? scores : []),
    shotCount("Shots", () => true),
    shotCount("Hits", (shot) => shot.outcome === "hit"),
    shotCount("Clamped", (shot) => shot.clamped !== null),
    linkMean("Round trip", "roundTrip", withUnit("ms", 0)),
    linkMean("Loss", "loss", (percent) => `${percent.toFixed(1)}%`),
    linkMean("Down", "down", withUnit("kB/s", 1)),
    linkMean("Up", "up", withUnit("kB/s", 1)),
    numberColumn("Corrections", (player) => sum(player.corrected.map(({ count }) => count))),
    textColumn("Causes", causes, (player) => [element("span", "wraps", causes(player))]),
    { title: "Played", isNumber: false, value: (player) => player.joined, cell: playedCell },
  ];
  const table = new Table("players", columns, onChoose);
  table.show(match.players);
  table.nav.hidden = match.players.length <= Table.ROWS_ON_A_PAGE;
  return table;
}
