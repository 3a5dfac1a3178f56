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
  throw new RangeError(`${what} is not a state of ${where}; its states begin ${choices}`);
}

/**
 * The posterior of each target, as `marginals[variable][state]`, and the natural logarithm of
 * P(evidence). `evidence` is an object or a Map from variables to states, or to raw numbers if
 * they are binned; null, undefined and NaN are unobserved. An unknown variable or state throws a
 * RangeError, and evidence of probability zero throws ImpossibleEvidence.
 */
export function query(evidence = {}) {
  if (typeof evidence !== "object" || evidence === null) {
    throw new TypeError("the evidence must be an object or a Map from variables to states");
  }
  const codes = new Int16Array(variables.length).fill(-1);
  for (const [name, value] of evidence instanceof Map ? evidence : Object.entries(evidence)) {
    if (!positions.has(name)) throw new RangeError(`there is no variable ${JSON.stringify(name)}`);
    codes[positions.get(name)] = codeOf(variables[positions.get(name)], value);
  }
  const { posteriors, logEvidence } = propagate(codes);
  if (!posteriors) throw new ImpossibleEvidence("the model gives probability zero to the evidence");
  // fromEntries, unlike assignment, treats "__proto__" as a name like any other.
  let next = 0;
  const marginalOf = (states) => Object.fromEntries(states.map((s) => [s, posteriors[next++]]));
  const named = targets.map((v) => [variables[v].name, marginalOf(variables[v].states)]);
  return { marginals: Object.fromEntries(named), logEvidence };
}
