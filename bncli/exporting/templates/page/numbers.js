// Numbers as people type and read them.

const WITH_SPACES = /^[-+]?\d{1,3}([\s'’]\d{3})+([.,]\d*)?$/;
const WITH_COMMAS = /^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$/;
const WITH_POINTS = /^[-+]?[1-9]\d{0,2}(\.\d{3})+,\d*$/;
const AMBIGUOUS = /^[-+]?[1-9]\d{0,2},\d{3}$/;

/** `{number}`, or the `{problem}` in words. A comma may mark decimals or thousands. */
function readNumber(typed) {
  let text = typed.trim().replace(/^−/, "-").replace("٫", ".");
  text = text.replace(/[０-９٠-٩۰-۹]/g, (digit) => digit.charCodeAt(0) % 16);
  if (AMBIGUOUS.test(text)) {
    return { problem: `the comma is unclear. Write ${text.replace(",", "")}, or for decimals ${text}0` };
  }
  if (WITH_SPACES.test(text)) text = text.replace(/[\s'’]/g, "");
  else if (WITH_COMMAS.test(text)) text = text.replaceAll(",", "");
  else if (WITH_POINTS.test(text)) text = text.replaceAll(".", "");
  const number = numberOf(text.replace(",", "."));
  return Number.isNaN(number) ? { problem: "not a number. Write it like 1234.5" } : { number };
}

/** Never 0% or 100% for what is only nearly so. */
function percent(p) {
  if (p > 0 && p < 0.0005) return "<0.1%";
  if (p >= 0.9995 && p < 1 - 1e-12) return ">99.9%";
  return p === 0 || p >= 0.9995 ? `${Math.round(100 * p)}%` : `${(100 * p).toFixed(1)}%`;
}

/** From the logarithm, since the probability itself may be too small for a number. */
function chance(logarithm) {
  if (logarithm > Math.log(1e-4)) return Math.exp(logarithm).toPrecision(3);
  const power = Math.floor(logarithm / Math.LN10);
  const [digits, carry] = Math.exp(logarithm - power * Math.LN10).toExponential(2).split("e");
  return `${digits}e${power + Number(carry)}`;
}

/** Rounded to between a 300th and a 30th of `spread`, but never to tens. */
function rounded(number, spread) {
  const decimals = Math.max(0, -Math.floor(Math.log10(spread / 30)));
  if (Math.abs(number) >= 1e15 || !(decimals <= 12)) return String(Number(number.toPrecision(6)));
  return number.toFixed(decimals).replace(/^-(?=[0.]*$)/, "");
}
