// Ordering a table's rows by one of its columns.

/**
 * Empty values go last in both directions, and equal ones keep their order.
 * @template Row
 * @param {Row[]} rows
 * @param {(row: Row) => number | string | null} valueOf
 * @param {boolean} isDescending
 */
function sortRows(rows, valueOf, isDescending) {
  const values = rows.map(valueOf);
  // Comparing names is slow, so each distinct one is ranked once.
  const texts = [...new Set(values.filter((value) => typeof value === "string"))];
  const ranks = new Map(texts.sort(compareNames).map((text, rank) => [text, rank]));

  /** @type {{row: Row, key: number}[]} */
  const filled = [];
  /** @type {Row[]} */
  const empty = [];
  values.forEach((value, at) => {
    const key = typeof value === "string" ? ranks.get(value) : value;
    if (typeof key !== "number" || value === "") empty.push(rows[at]);
    else filled.push({ row: rows[at], key: isDescending ? -key : key });
  });
  filled.sort((a, b) => a.key - b.key);
  return filled.map(({ row }) => row).concat(empty);
}
