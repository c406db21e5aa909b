// Which shots the words in the search box find.

/**
 * A game may call its weapons anything, so these words find a shot by what it is.
 * @type {Record<Form, string>}
 */
const FORM_WORDS = { bullet: "bullet", blow: "melee blow", projectile: "rocket projectile" };

/** @param {string} text */
const foldCase = (text) => text.normalize("NFKC").toLowerCase();

/**
 * As `includes`, but a number must be whole, so that "bot1" does not find bot12.
 * @param {string} text
 * @param {string} word
 */
function mentions(text, word) {
  const endsInDigit = /\d$/.test(word);
  for (let at = text.indexOf(word); at >= 0; at = text.indexOf(word, at + 1)) {
    if (!endsInDigit || !/\d/.test(text.charAt(at + word.length))) return true;
  }
  return false;
}

/**
 * Whether `name` stands by itself in `text`, so that a player called 7 is not found in "7.5 cm".
 * @param {string} text
 * @param {string} name
 */
function hasName(text, name) {
  return [" ", ",", "'"].some((after) => ` ${text} `.includes(` ${name}${after}`));
}

class ShotSearch {
  /** @param {Match} match */
  constructor(match) {
    this.match = match;
    /** @type {string[] | undefined} */
    this.texts = undefined;
    const weapons = new Set(match.shots.map((shot) => shot.weapon));
    this.names = [...match.players.map((player) => player.name), ...weapons].map(foldCase);
  }

  /** @param {Shot} shot */
  textOf(shot) {
    // Made at the first search, so that it does not delay the page's opening.
    this.texts ??= this.match.shots.map((each) => {
      const clamped = each.clamped ? `clamped: ${each.clamped}` : "";
      const shooter = this.match.shooterName(each);
      const words = [shooter, each.weapon, FORM_WORDS[each.form], each.outcome, each.result];
      return foldCase(`${words.join(" ")} ${clamped}`);
    });
    return this.texts[shot.index];
  }

  /**
   * A shot must match every word.
   * @param {string} query
   * @returns {(shot: Shot) => boolean}
   */
  matcher(query) {
    const folded = foldCase(query).replace(/(^|\s)(?:shot[\s-]*#?|#\s+)(?=\d)/g, "$1#");
    const words = folded.split(/\s+/).filter((word) => word && word !== "#");
    const tests = words.map((word) => this.wordMatcher(word, words.length === 1));
    return (shot) => tests.every((test) => test(shot));
  }

  /**
   * @param {string} word
   * @param {boolean} isAlone
   * @returns {(shot: Shot) => boolean}
   */
  wordMatcher(word, isAlone) {
    if (!/^#?\d+$/.test(word)) return (shot) => mentions(this.textOf(shot), word);
    // A number means that shot, and never a distance. It can also be part of a name, as in
    // "player 2", unless it is all that was typed and the name has more to it.
    const number = Number(word.replace("#", ""));
    const names = this.names.filter((name) => {
      return isAlone ? name === word : name.split(/\s+/).includes(word);
    });
    return (shot) => {
      return shot.number === number || names.some((name) => hasName(this.textOf(shot), name));
    };
  }
}
