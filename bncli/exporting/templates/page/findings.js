// What each entry of a case means to the model.

const positionOf = new Map(variables.map(({ name }, v) => [name, v]));
const takesNumbers = ({ states, edges }) => edges !== null || states.length === 0;

/**
 * For each entry `{name, text, v}`, and either the `problem` that keeps it out of the answer, or
 * the `value` to query with, its `state` or `number` or both, and perhaps a `warning`.
 */
function findingsOf(entries) {
  return [...entries].map(([name, text]) => {
    const v = positionOf.get(name);
    const meaning = v === undefined ? { problem: "the model has no such variable" } : meaningOf(v, text);
    return { name, text, v, ...meaning };
  });
}

function meaningOf(v, text) {
  const { states, edges } = variables[v], { labels, range } = page.cards[v];
  const state = states.includes(text) ? states.indexOf(text) : labels.indexOf(text);
  if (state >= 0) return { value: states[state], state };
  if (!takesNumbers(variables[v])) return { problem: "the variable has no such state" };
  const { number, problem } = readNumber(text);
  if (problem) return { problem };
  const outside = range && (number < range[0] || number > range[1]);
  return {
    value: number,
    number,
    state: edges ? binOf(edges, number) : undefined,
    warning: outside ? `outside the data, which run from about ${range[0]} to ${range[1]}` : undefined,
  };
}

const gravityOf = ({ problem }) => (problem ? "problem" : "warning");

/** The words for a finding's problem or warning, or "". */
function objectionTo({ problem, warning } = {}) {
  return problem ? `Not used: ${problem}` : warning ? `Used, but ${warning}` : "";
}
