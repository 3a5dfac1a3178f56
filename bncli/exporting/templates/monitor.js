/** Begin a series, in a new state or in the one given. A state is plain JSON, of a fixed size. */
export function reset(state = {}) {
  const past = (row) => Array.from({ length: 1 + plan.lags.reduce((a, b) => Math.max(a, b), 1) }, () => [...row]);
  const doubts = past(plan.variances.map((variance, v) => (cards[v] ? 1 : variance)));
  const [fast, slow, repeats, guilt, counted, spread, last] = [0, 0, 0, 0, 0, 1, null].map(filled);
  const [values, products, squares] = [plan.usual, filled(0), filled(0)].map(past);
  return Object.assign(state, { age: 0, values, doubts, products, squares, fast, slow, spread, last, repeats, guilt, counted });
}

/** A number or a state. Text in place of a number, such as "Bad Input", is a blank. */
function stepReading(variable, value) {
  if (value === null || value === undefined || Number.isNaN(value) || String(value).trim() === "") return NaN;
  if (!variable.states.length) return numberOf(String(value));
  try {
    return codeOf(variable, value);
  } catch {
    const numbered = 2 * variable.states.filter((state) => !Number.isNaN(numberOf(state))).length > variable.states.length;
    return variable.edges || (numbered && Number.isNaN(numberOf(String(value)))) ? NaN : STRANGE;
  }
}

/**
 * Judge the next row, as bncli monitor does. `row` is an object or a Map from variables to numbers
 * or labels. What it lacks is blank, and other columns, such as the time, are passed over.
 */
export function step(state, row) {
  const given = row instanceof Map ? row : new Map(Object.entries(row));
  if (given.size && !variables.some(({ name }) => given.has(name))) {
    throw new RangeError(`the row has no variable of the model, such as ${JSON.stringify(variables[0].name)}`);
  }
  const readings = variables.map((each) => (each.hidden ? NaN : stepReading(each, given.get(each.name))));
  for (const past of [state.values, state.doubts, state.products, state.squares]) past.unshift(past.pop());
  const verdicts = filled(null);
  for (const v of plan.order) verdicts[v] = judge(state, v, readings[v]);
  const surprise = verdicts.reduce((sum, verdict) => sum + verdict.surprise, 0), score = scoreOf(state, verdicts);
  const blamed = blame(state, verdicts, score > 1), [v] = blamed;
  const [blame_1, blame_2, blame_3] = blamed.map((u) => variables[u]?.name ?? null);
  const observed = blame_1 === null ? null : cards[v] ? given.get(blame_1) : readings[v];
  const expected = blame_1 === null ? null : cards[v] ? variables[v].states[verdicts[v].expected] : verdicts[v].expected;
  state.age = Math.min(state.age + 1, state.values.length - 1);
  return { surprise, score, alarm: +(score > 1), blame_1, blame_2, blame_3, observed, expected };
}
