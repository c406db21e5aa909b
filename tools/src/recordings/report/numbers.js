// Arithmetic on lists, and how figures are written.

/** @type {(value: number, least: number, most: number) => number} */
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

/** @param {number[]} numbers */
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

/** @param {number[]} numbers */
const mean = (numbers) => sum(numbers) / numbers.length;

/**
 * A list can be too long to spread into the arguments of `Math.max`.
 * @param {number[]} numbers
 */
const largest = (numbers) => numbers.reduce((most, number) => Math.max(most, number), -Infinity);

/** @param {number[]} numbers */
const smallest = (numbers) => numbers.reduce((least, number) => Math.min(least, number), Infinity);

/**
 * Rounds up to one of `steps` times a power of ten.
 * @param {number} value
 */
function roundUp(value, steps = [1, 2, 5]) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * (steps.find((step) => step * power >= value) ?? 10);
}

const formatCount = new Intl.NumberFormat("en").format;

/**
 * Every time on the page is in seconds, as in the explanations and in `hindsight-lab shots`.
 * @param {number} seconds
 */
const formatTime = (seconds, decimals = 2) => `${seconds.toFixed(decimals)} s`;

/** @type {(unit: string, decimals: number) => (value: number) => string} */
const withUnit = (unit, decimals) => (value) => `${value.toFixed(decimals)} ${unit}`;

const formatMiss = withUnit("cm", 1);
