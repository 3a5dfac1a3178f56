// The monitor's step, as in bncli/inference/surprise/. The past is `values` and `doubts`, by
// lag and variable: a blank has its expectation and its variance. Variable v has a term for each
// parent, whose offset is a discrete parent's stride in the table, or a slope's place in its row.

const FAST_ROWS = (2 - FAST) / FAST, SLOW_ROWS = (2 - SLOW) / SLOW; // that a running mean is worth
const within = (x, reach) => Math.max(-reach, Math.min(reach, x));
const filled = (value) => variables.map(() => value);
const terms = variables.map((_, v) =>
  plan.parents.slice(plan.firstTerm[v], plan.firstTerm[v + 1]).map((u, k) => {
    return { u, lag: plan.lags[plan.firstTerm[v] + k], offset: plan.offsets[plan.firstTerm[v] + k] };
  }),
);

function judgeNumber(state, v, row, reading) {
  const { values, doubts, last, repeats } = state, own = plan.cells[row + plan.widths[v] - 1];
  let expected = plan.cells[row], doubt = 0;
  for (const { u, lag, offset } of terms[v]) {
    if (cards[u]) continue;
    expected += plan.cells[row + offset] * values[lag][u];
    doubt += plan.cells[row + offset] ** 2 * doubts[lag][u];
  }
  const variance = own + doubt, weight = 1 / Math.sqrt(variance);
  if (Number.isNaN(reading)) {
    values[0][v] = plan.usual[v] + within(expected - plan.usual[v], FARTHEST_GUESS * Math.sqrt(plan.variances[v]));
    doubts[0][v] = Math.min(variance, Math.max(plan.variances[v], own));
    return { expected };
  }
  values[0][v] = within(reading, LARGEST_READING);
  doubts[0][v] = 0;
  repeats[v] = values[0][v] === last[v] ? repeats[v] + 1 : 0;
  last[v] = values[0][v];
  const error = within((values[0][v] - expected) * weight, LARGEST_ERROR);
  const surprise = (error * error + Math.log(2 * Math.PI * variance)) / 2;
  const stuck = 0 < plan.frozen[v] && plan.frozen[v] < repeats[v];
  return { expected, stuck, surprise, error, weight, guessed: doubt / variance };
}

/** A label's error is its surprise less the entropy, which is 0 on average. */
function judgeLabel({ values, doubts }, v, row, code) {
  const shares = plan.cells.slice(row, row + cards[v]), expected = shares.indexOf(Math.max(...shares));
  const floored = shares.map((p) => Math.max(p, LEAST_PROBABILITY));
  values[0][v] = code >= 0 ? code : expected;
  doubts[0][v] = code >= 0 ? 0 : 1;
  if (code === STRANGE) return { expected, stuck: true, surprise: -Math.log(LEAST_PROBABILITY) };
  if (!(code >= 0)) return { expected };
  const surprise = -Math.log(floored[code]), entropy = floored.reduce((sum, p) => sum - p * Math.log(p), 0);
  return { expected, surprise, error: surprise - entropy, weight: 1 };
}

/** The signs of a fault. Each is about 1 in normal work, as the square of a standard error is. */
function addUp({ fast, slow, spread }, v, { error, weight, guessed }) {
  const damped = within(error, CLIP) / Math.sqrt(1 + SLOW_ROWS * guessed);
  fast[v] += FAST * (damped - fast[v]);
  slow[v] += SLOW * (damped - slow[v]);
  spread[v] += SLOW * ((weight ? damped * damped : 1) - spread[v]);
  const excess = Math.sqrt(Math.max(spread[v], 1)) - 1;
  const signs = [error ** 2, FAST_ROWS * fast[v] ** 2, SLOW_ROWS * slow[v] ** 2, 2 * SLOW_ROWS * excess ** 2];
  return signs.map((sign, k) => sign / plan.scales[k][v]);
}

/** Compare a reading with what its parents foretell. */
function judge(state, v, reading) {
  let row = plan.firstCell[v], judged = true;
  for (const { u, lag, offset } of terms[v]) {
    if (cards[u]) row += state.values[lag][u] * offset;
    if (lag > state.age || (cards[u] && state.doubts[lag][u] > 0)) judged = false;
  }
  const found = (cards[v] ? judgeLabel : judgeNumber)(state, v, row, reading);
  const verdict = { row, stuck: false, surprise: 0, error: 0, weight: 0, guessed: 0, ...found };
  if (!judged) verdict.error = verdict.weight = 0;
  verdict.signs = addUp(state, v, verdict);
  return verdict;
}

/** The largest of all the tests, each over its limit. Above 1 is an alarm. */
function scoreOf(state, verdicts) {
  const tests = plan.scales.flatMap((_, k) => {
    const signs = verdicts.map((verdict) => verdict.signs[k]);
    return [signs.reduce((a, b) => a + b) / plan.limits[k], Math.max(...signs) / plan.limits[plan.scales.length + k]];
  });
  const stuck = verdicts.map(({ stuck }, v) => (!stuck ? 0 : cards[v] ? STRANGE_SCORE : state.repeats[v] / plan.frozen[v]));
  return Math.max(...tests, ...stuck);
}
