// The match, read from the JSON that data.rs writes. Units are metres and seconds, and +Y is up.

/**
 * @typedef {object} MatchData
 * @property {string} title
 * @property {number} seconds
 * @property {string | null} warning
 * @property {string} release
 * @property {number} tickRate
 * @property {number} snapshotRate
 * @property {number} maxRewindMs
 * @property {boolean} hasDeaths False if the game logged none.
 * @property {PlayerData[]} players
 * @property {string[]} causes
 * @property {[time: number, player: number, cause: number, count: number][]} corrections
 * @property {ShotRow[]} shots
 * @property {Bone[][]} skeletons
 * @property {string[]} levels Compressed little-endian floats, nine to a triangle.
 * @property {number} shotsInABundle
 * @property {string[]} bundles Compressed JSON arrays of `Detail`.
 */

/**
 * @typedef {"roundTrip" | "loss" | "down" | "up" | "corrections" | "forced"} MeasureKey
 *
 * @typedef {Record<MeasureKey, number[]> & {
 *   id: number, name: string, kills: number, deaths: number, joined: number,
 *   left: [time: number, why: string] | null, times: number[],
 * }} PlayerData Each measure has a sample for the second that ends at each of `times`.
 *
 * @typedef {PlayerData & {shots: Shot[], corrected: Correction[]}} Player
 *
 * @typedef {{time: number, player: Player | undefined, cause: string, count: number}} Correction
 */

/**
 * @typedef {"hit" | "miss" | "blocked" | "refused" | "flying"} Outcome
 * @typedef {"bullet" | "blow" | "projectile"} Form
 *
 * @typedef {[
 *   number: number, time: number, shooter: number, weapon: string, outcome: Outcome,
 *   backMs: number | null, clamped: string | null, result: string, missCm: number | null,
 *   form: Form,
 * ]} ShotRow
 *
 * @typedef {ReturnType<typeof shotFromRow>} Shot
 */

/**
 * @typedef {{name: string} & ({sphere: number} | {capsule: number} | {box: Vector})} Bone
 *
 * @typedef {object} Pose
 * @property {Vector} centre
 * @property {number} skeleton
 * @property {number[]} points For each bone, in centimetres from `centre`: a sphere's centre, a
 *   capsule's two ends, or a box's centre and then its quaternion in ten-thousandths.
 *
 * @typedef {object} Detail
 * @property {string[]} lines The explanation.
 * @property {Vector[]} path As flown.
 * @property {Vector[]} beyond The path onward past what stopped it.
 * @property {number} radius Of a swept sphere, or 0 for a ray.
 * @property {number | null} level
 * @property {{bone: number, gap: Vector[] | null, rewound: Pose, present: Pose | null} | null} target
 *   The gap runs from the path's surface to the bone's.
 */

/** Puts bot2 before bot10. */
const compareNames = new Intl.Collator("en", { numeric: true }).compare;

/**
 * @param {ShotRow} row
 * @param {number} index
 */
function shotFromRow(row, index) {
  const [number, time, shooter, weapon, outcome, backMs, clamped, result, missCm, form] = row;
  return { index, number, time, shooter, weapon, outcome, backMs, clamped, result, missCm, form };
}

/** @param {string} base64 */
function inflate(base64) {
  const letters = atob(base64);
  // A plain loop is many times faster than `Uint8Array.from` on a large level.
  const bytes = new Uint8Array(letters.length);
  for (let at = 0; at < letters.length; at++) bytes[at] = letters.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")));
}

/**
 * Wraps `load` so that it runs again only when the index changes.
 * @template T
 * @param {(index: number) => T} load
 * @returns {(index: number) => T}
 */
function cacheLatest(load) {
  /** @type {{index: number, value: T} | undefined} */
  let latest;
  return (index) => {
    if (latest?.index !== index) latest = { index, value: load(index) };
    return latest.value;
  };
}

/**
 * The index of the sample that covers `time`, or -1 if the player has none. A sample covers the
 * second before its own time, and the last also takes what is left of the match.
 * @param {Player} player
 * @param {number} time
 */
function sampleCovering({ times }, time) {
  let first = 0;
  let last = times.length - 1;
  while (first < last) {
    const middle = (first + last) >> 1;
    if (times[middle] < time) first = middle + 1;
    else last = middle;
  }
  return last;
}

/**
 * A link's own samples count a correction when it is sent, which can be in the second after its
 * cause. Counting the listed ones instead keeps the chart and the list in agreement.
 * @param {Player} player
 */
function correctionsInEachSample(player) {
  const counts = player.times.map(() => 0);
  if (!counts.length) return counts;
  for (const { time, count } of player.corrected) counts[sampleCovering(player, time)] += count;
  return counts;
}

class Match {
  /** @param {MatchData} data */
  constructor(data) {
    this.data = data;
    /** @type {Player[]} */
    this.players = data.players.map((player) => ({ ...player, shots: [], corrected: [] }));
    this.players.sort((a, b) => compareNames(a.name, b.name));
    this.playerById = new Map(this.players.map((player) => [player.id, player]));

    this.shots = data.shots.map(shotFromRow);
    for (const shot of this.shots) this.playerById.get(shot.shooter)?.shots.push(shot);

    /** @type {Correction[]} */
    this.corrections = data.corrections.map(([time, id, cause, count]) => {
      return { time, player: this.playerById.get(id), cause: data.causes[cause], count };
    });
    for (const correction of this.corrections) correction.player?.corrected.push(correction);
    for (const player of this.players) player.corrections = correctionsInEachSample(player);

    /** @type {(index: number) => Promise<Detail[]>} */
    this.bundle = cacheLatest((index) => inflate(data.bundles[index]).json());
    this.level = cacheLatest(async (index) => {
      return new Float32Array(await inflate(data.levels[index]).arrayBuffer());
    });
  }

  /** @param {Shot} shot */
  shooterName(shot) {
    return this.playerById.get(shot.shooter)?.name ?? "someone";
  }

  /** @param {Shot} shot */
  async detail(shot) {
    const { shotsInABundle } = this.data;
    const bundle = await this.bundle(Math.floor(shot.index / shotsInABundle));
    return bundle[shot.index % shotsInABundle];
  }

  playerOptions() {
    return this.players.map((player) => new Option(player.name, String(player.id)));
  }
}
