// Which variable is to blame, as in bncli/inference/surprise/blame.py: each is asked how much of all
// the errors it alone would explain, by single wrong readings and by an offset that lasts.

const explained = (product, square) => (square > 0 ? product ** 2 / square : 0);

/** How the readings of a variable and of its continuous parents move its error. */
function effectsOn(child, { row, weight }) {
  const parents = terms[child].filter(({ u }) => !cards[u]);
  const others = parents.map(({ u, lag, offset }) => ({ u, lag, effect: -weight * plan.cells[row + offset] }));
  return [{ u: child, lag: 0, effect: weight }, ...others];
}

/** Follow each reading through its lags, and add what it explains to the guilt of its variable. */
function addGuilt({ products, squares, guilt, counted }, verdicts, kept) {
  products[0].fill(0);
  squares[0].fill(0);
  verdicts.forEach((verdict, child) => {
    for (const { u, lag, effect } of effectsOn(child, verdict)) {
      products[lag][u] += (effect * verdict.error) / plan.scales[0][child];
      squares[lag][u] += effect ** 2 / plan.scales[0][child];
    }
  });
  verdicts.forEach((_, v) => {
    const shares = products.map((row, lag) => explained(row[v], squares[lag][v]));
    guilt[v] = kept * guilt[v] - counted[v] + shares.pop();
    counted[v] = shares.reduce((a, b) => a + b);
    guilt[v] += counted[v];
  });
}

/** What a lasting offset in each variable explains of these running means. */
function explainedByOffsets(verdicts, means, scales) {
  const [products, squares] = [0, 0].map(filled);
  verdicts.forEach((verdict, child) => {
    const totals = new Map();
    for (const { u, effect } of effectsOn(child, verdict)) {
      totals.set(u, (totals.get(u) ?? 0) + effect);
      squares[u] += (CANCELLED * effect ** 2) / scales[child];
    }
    for (const [u, total] of totals) {
      products[u] += (total * means[child]) / scales[child];
      squares[u] += total ** 2 / scales[child];
    }
  });
  return products.map((product, v) => explained(product, squares[v]));
}

/** A stuck variable, or else one that has some blame; -1 if there is none. */
function takeMostBlamed(verdicts, blames) {
  const first = (stuck, floor) =>
    blames.reduce((best, x, v) => (verdicts[v].stuck === stuck && x > (best < 0 ? floor : TIED * blames[best]) ? v : best), -1);
  const best = first(true, -1) >= 0 ? first(true, -1) : first(false, 0);
  if (best >= 0) blames[best] = -1;
  return best;
}

/** The three most blamed. What was expected of each variable is corrected by what its children say. */
function blame(state, verdicts, alarm) {
  addGuilt(state, verdicts, 1 - (alarm ? SLOW : FAST)); // an alarm's cause is remembered as long as it sounds
  const fast = explainedByOffsets(verdicts, state.fast, plan.scales[1]);
  const slow = explainedByOffsets(verdicts, state.slow, plan.scales[2]);
  const blames = verdicts.map((verdict, v) => {
    const value = state.values[0][v], square = state.squares[0][v];
    if (state.doubts[0][v] > 0) return 0;
    if (!cards[v] && square > 0) verdict.expected = value - state.products[0][v] / square;
    // Of sensors that explain alike, suspect one far from its usual range.
    const spread = cards[v] ? 0 : Math.sqrt(plan.variances[v]);
    const distance = spread && Math.abs(value - plan.usual[v]) / spread;
    return Math.max(state.guilt[v] + FAST_ROWS * fast[v] + SLOW_ROWS * slow[v], 0) * Math.max(distance / CLIP, 1);
  });
  return [1, 2, 3].map(() => takeMostBlamed(verdicts, blames));
}
