/** What `query` throws if the model gives the evidence probability zero. */
export class ImpossibleEvidence extends Error {
  name = "ImpossibleEvidence";
}

const positions = new Map(variables.map(({ name }, v) => [name, v]));
const NUMBER = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;
const tidy = (label) => label.trim().normalize("NFC");
const binOf = (edges, number) => edges.filter((edge) => edge < number).length;

/** The finite number that a label spells, or NaN. */
function numberOf(label) {
  const text = label.trim().replace(/^−/, "-");
  return NUMBER.test(text) && Number.isFinite(Number(text)) ? Number(text) : NaN;
}

/** The number that a value gives a measurement, or NaN. Text that names a state is that state. */
function readingOf({ states, measurement }, value) {
  return measurement && !states.includes(value) ? numberOf(String(value)) : NaN;
}

/** The index of the state that a value means, or -1 for none given. A value is never an index. */
function codeOf({ name, states, edges }, value) {
  if (value === null || value === undefined || Number.isNaN(value)) return -1;
  const label = String(value), number = numberOf(label);
  if (states.includes(label)) return states.indexOf(label);
  if (edges && !Number.isNaN(number)) return binOf(edges, number);
  const fits = states.filter((state) =>
    typeof value === "string"
      ? tidy(state) === tidy(label)
      : state.toLowerCase() === label || numberOf(state) === number,
  );
  if (fits.length === 1) return states.indexOf(fits[0]);
  const [what, where, choices] = [label, name, states.slice(0, 8)].map((x) => JSON.stringify(x));
  if (!states.length) throw new RangeError(`${what} is not a finite number, which ${where} needs`);
  throw new RangeError(`${what} is not a state of ${where}; its states begin ${choices}`);
}

/**
 * `evidence` is an object or a Map from variables to states, or to numbers if they are continuous or
 * binned; null, undefined and NaN are unobserved. An unknown variable or state throws a RangeError.
 */
function encode(evidence) {
  if (typeof evidence !== "object" || evidence === null) {
    throw new TypeError("the evidence must be an object or a Map from variables to states");
  }
  const codes = new Int16Array(variables.length).fill(-1), numbers = variables.map(() => NaN);
  for (const [name, value] of evidence instanceof Map ? evidence : Object.entries(evidence)) {
    if (!positions.has(name)) throw new RangeError(`there is no variable ${JSON.stringify(name)}`);
    const v = positions.get(name), { edges } = variables[v];
    numbers[v] = readingOf(variables[v], value);
    if (Number.isNaN(numbers[v])) codes[v] = codeOf(variables[v], value);
    else if (edges) codes[v] = binOf(edges, numbers[v]);
  }
  return [codes, numbers];
}

/**
 * The posterior of each target, as `marginals[variable][state]`, and the natural logarithm of the
 * probability or density of the evidence. A measurement has `numbers[variable]`, with `mean`, `sd`,
 * `quantile(p)`, `cdf(x)` and `pdf(x)`. Evidence of probability zero throws ImpossibleEvidence.
 */
export function query(evidence = {}) {
  const { posteriors, logEvidence, distributions } = infer(...encode(evidence));
  if (!posteriors) throw new ImpossibleEvidence("the model gives probability zero to the evidence");
  // fromEntries, unlike assignment, treats "__proto__" as a name like any other.
  const named = (chosen, make) => Object.fromEntries(chosen.map((v) => [variables[v].name, make(v)]));
  let next = 0;
  const marginalOf = (v) => Object.fromEntries(variables[v].states.map((s) => [s, posteriors[next++]]));
  const marginals = named(targets.filter((v) => cards[v]), marginalOf);
  const numbers = named(targets.filter((v) => distributions[v]), (v) => distributions[v]);
  return { marginals, numbers, logEvidence };
}
