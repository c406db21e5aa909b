// The summary, the two tables, and what choosing a row does.

const ROWS_ON_A_PAGE = 100;

const match = JSON.parse(byId("data").textContent);
const players = new Map(match.players.map((player) => [player.id, { ...player, shots: 0, hits: 0, clamped: 0 }]));
const shots = match.shots.map(([number, time, shooter, weapon, outcome, back, clamped, result], index) => {
  const name = players.get(shooter)?.name ?? "someone";
  return { index, number, time, shooter, name, weapon, outcome, back, clamped, result };
});
const view = new ShotView(byId("view"), match.bones);
const charts = MEASURES.map((measure) => new Chart(measure, [...players.values()], match.seconds));

let listed = shots;
let page = 0;
let chosen;

const text = (...children) => element("td", "", ...children);
const figure = (value) => element("td", "number", value);

function showSummary() {
  document.title = `${match.title} · Hindsight match report`;
  byId("title").textContent = match.title;
  byId("settings").textContent =
    `${match.tickRate} ticks and ${match.snapshotRate} snapshots a second · ` +
    `rewind cap ${match.maxRewindMs} ms · recorded by Hindsight ${match.release}`;
  byId("warning").textContent = match.warning;
  byId("warning").hidden = !match.warning;

  const withOutcome = (outcome) => shots.filter((shot) => shot.outcome === outcome).length;
  const backs = shots.map((shot) => shot.back).filter((back) => back !== null).sort((a, b) => a - b);
  const tiles = [
    ["Length", clock(match.seconds)],
    ["Players", count(players.size)],
    ["Shots", count(shots.length)],
    ["Hits", count(withOutcome("hit"))],
    ["Blocked", count(withOutcome("blocked"))],
    ["Refused", count(withOutcome("refused"))],
    ["Clamped", count(shots.filter((shot) => shot.clamped).length)],
    ["Kills", count(sum(match.players.map((player) => player.kills)))],
    ["Median rewind", backs.length ? `${backs[backs.length >> 1]} ms` : "none"],
  ];
  for (const [name, value] of tiles) {
    byId("summary").append(element("div", "card", element("dt", "", name), element("dd", "", value)));
  }
}

function showPlayers() {
  for (const shot of shots) {
    const player = players.get(shot.shooter) ?? {};
    player.shots += 1;
    player.hits += shot.outcome === "hit";
    player.clamped += shot.clamped !== null;
  }
  for (const player of players.values()) {
    const swatch = element("span", "dot");
    swatch.style.background = playerColour(player);
    const until = player.left ? `${clock(player.left[0])} (${player.left[1]})` : "the end";
    player.row = element(
      "tr",
      "",
      text(swatch, element("bdi", "", player.name)),
      ...[player.kills, player.deaths, player.shots, player.hits, player.clamped].map(count).map(figure),
      figure(`${mean(player.roundTrip).toFixed(0)} ms`),
      figure(`${mean(player.loss).toFixed(1)}%`),
      figure(`${mean(player.down).toFixed(1)} kB/s`),
      figure(`${mean(player.up).toFixed(1)} kB/s`),
      figure(count(sum(player.corrections))),
      text(`${clock(player.joined)} to ${until}`),
    );
    player.row.tabIndex = 0;
    player.row.onclick = player.row.onfocus = () => pickOut(player);
    byId("players").tBodies[0].append(player.row);
    byId("by-shooter").append(new Option(player.name, player.id));
  }
}

function pickOut(picked) {
  for (const player of players.values()) player.row.ariaSelected = player === picked;
  byId("charted").textContent = picked ? `${picked.name} in bold; the dashes mark the chosen shot` : "";
  for (const chart of charts) chart.show(picked, chosen?.time);
}

function shotRow(shot) {
  const tags = [shot.weapon === "launcher" ? "rocket" : shot.weapon !== "rifle" && shot.weapon, shot.clamped && `clamped: ${shot.clamped}`];
  const row = element(
    "tr",
    "",
    figure(shot.number),
    figure(`${shot.time.toFixed(2)} s`),
    text(element("bdi", "", shot.name)),
    figure(shot.back === null ? "" : `${shot.back} ms`),
    text(element("span", `dot ${shot.outcome}`), shot.result, ...tags.filter(Boolean).map((tag) => element("span", "tag", tag))),
  );
  row.ariaSelected = shot === chosen;
  row.onclick = () => choose(shot);
  return row;
}

function turnTo(wanted) {
  page = wanted;
  const [first, end] = [page * ROWS_ON_A_PAGE, Math.min((page + 1) * ROWS_ON_A_PAGE, listed.length)];
  byId("shots").tBodies[0].replaceChildren(...listed.slice(first, end).map(shotRow));
  byId("count").textContent = end ? `${count(first + 1)} to ${count(end)} of ${count(listed.length)}` : "No shots";
  byId("earlier").disabled = page === 0;
  byId("later").disabled = end === listed.length;
  byId("shots-scroll").scrollTop = 0;
}

function filter() {
  const [shooter, outcome] = [byId("by-shooter").value, byId("by-outcome").value];
  const words = byId("by-text").value.toLowerCase().split(/\s+/).filter(Boolean);
  listed = shots.filter((shot) => {
    if (shooter && shot.shooter !== Number(shooter)) return false;
    if (outcome === "clamped" ? !shot.clamped : outcome && shot.outcome !== outcome) return false;
    const said = words.length ? `${shot.name} ${shot.weapon} ${shot.result} ${shot.clamped ?? ""}`.toLowerCase() : "";
    return words.every((word) => (/^\d+$/.test(word) ? shot.number === Number(word) || shot.name === word : said.includes(word)));
  });
  turnTo(0);
  if (listed.length) choose(listed.includes(chosen) ? chosen : listed[0]);
}

async function inflate(bundle) {
  const bytes = Uint8Array.from(atob(bundle), (letter) => letter.charCodeAt(0));
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"))).json();
}

async function choose(shot) {
  chosen = shot;
  const place = listed.indexOf(shot);
  if (Math.floor(place / ROWS_ON_A_PAGE) !== page) turnTo(Math.floor(place / ROWS_ON_A_PAGE));
  const [rows, scroller] = [[...byId("shots").tBodies[0].rows], byId("shots-scroll")];
  rows.forEach((row, at) => (row.ariaSelected = at === place % ROWS_ON_A_PAGE));
  const { offsetTop, offsetHeight } = rows[place % ROWS_ON_A_PAGE];
  const [least, most] = [offsetTop + offsetHeight - scroller.clientHeight, offsetTop - rows[0].offsetTop];
  scroller.scrollTop = clamp(scroller.scrollTop, least, most);
  pickOut(players.get(shot.shooter));

  const details = await inflate(match.bundles[Math.floor(shot.index / match.shotsInABundle)]);
  if (chosen !== shot) return;
  const detail = details[shot.index % match.shotsInABundle];
  byId("explanation").replaceChildren(...detail.lines.map((line) => element("p", "", line)));
  view.show(detail, shot.outcome === "hit");
}

function chooseFromAddress() {
  const named = shots.find((shot) => location.hash === `#shot-${shot.number}`);
  const shot = named ?? shots.find((shot) => shot.outcome === "hit") ?? shots[0];
  byId("filters").reset();
  listed = shots;
  turnTo(0);
  if (shot) choose(shot);
  else byId("explanation").textContent = "Nobody fired in this match.";
}

byId("filters").oninput = filter;
byId("by-shooter").onchange = byId("by-outcome").onchange = filter;
byId("filters").onsubmit = (event) => event.preventDefault();
byId("earlier").onclick = () => turnTo(page - 1);
byId("later").onclick = () => turnTo(page + 1);
byId("as-shooter").onclick = () => view.lookAlongTheShot();
byId("shots").onkeydown = (event) => {
  const next = listed[listed.indexOf(chosen) + { ArrowDown: 1, ArrowUp: -1 }[event.key]];
  if (!next) return;
  event.preventDefault();
  choose(next);
};
onhashchange = chooseFromAddress;

byId("charts").append(...charts.map((chart) => chart.card));
showSummary();
showPlayers();
chooseFromAddress();
