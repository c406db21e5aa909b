// The title, the settings and the match's totals.

/** @param {Match} match */
function showSummary({ data, players, shots }) {
  document.title = `${data.title} · Hindsight match report`;
  byId("title").textContent = data.title;
  byId("settings").textContent =
    `${data.tickRate} ticks and ${data.snapshotRate} snapshots a second · ` +
    `rewind cap ${data.maxRewindMs} ms · recorded by Hindsight ${data.release}`;
  byId("warning").textContent = data.warning;
  byId("warning").hidden = !data.warning;

  /** @param {Outcome} outcome */
  const withOutcome = (outcome) => shots.filter((shot) => shot.outcome === outcome).length;
  const backs = Float64Array.from(shots.flatMap((shot) => shot.backMs ?? [])).sort();
  const kills = sum(players.map((player) => player.kills));
  const tiles = [
    ["Length", formatTime(data.seconds)],
    ["Players", formatCount(players.length)],
    ["Shots", formatCount(shots.length)],
    ["Hits", formatCount(withOutcome("hit"))],
    ["Blocked", formatCount(withOutcome("blocked"))],
    ["Refused", formatCount(withOutcome("refused"))],
    ["Clamped", formatCount(shots.filter((shot) => shot.clamped).length)],
    ...(data.hasDeaths ? [["Kills", formatCount(kills)]] : []),
    ["Median rewind", backs.length ? `${backs[backs.length >> 1].toFixed(0)} ms` : "none"],
  ];
  for (const [name, value] of tiles) {
    const tile = element("div", "card", element("dt", "", name), element("dd", "", value));
    byId("summary").append(tile);
  }
}
