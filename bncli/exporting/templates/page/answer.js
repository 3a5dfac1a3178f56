// The model's answer to findings, and how far it lies from another answer.

const LEAST_MOVE = 0.001, LEAST_MARKED = 0.01, LARGE_MOVE = 0.1, CUTS = 20, REMEMBERED = 4;
const recentAnswers = new Map();

/** A drawing needs two answers, with and without the last finding. One is usually known already. */
function answerTo(findings) {
  const evidence = findings.map(({ name, value }) => [name, value]), key = JSON.stringify(evidence);
  const answer = recentAnswers.get(key) ?? computeAnswer(new Map(evidence));
  recentAnswers.delete(key);
  recentAnswers.set(key, answer);
  if (recentAnswers.size > REMEMBERED) recentAnswers.delete(recentAnswers.keys().next().value);
  return answer;
}

/**
 * `beliefs[v]` has the `probabilities` of a target's states, the `distribution` of its number, or
 * both. Impossible findings give no beliefs.
 */
function computeAnswer(evidence) {
  try {
    const answer = query(evidence);
    return { beliefs: variables.map((each) => beliefIn(answer, each)), logEvidence: answer.logEvidence };
  } catch (error) {
    if (error instanceof ImpossibleEvidence) return { beliefs: [], impossible: true };
    throw error;
  }
}

function beliefIn({ marginals, numbers }, { name, states }) {
  const [marginal, distribution] = [marginals, numbers].map((all) =>
    Object.hasOwn(all, name) ? all[name] : undefined,
  );
  return {
    probabilities: marginal && states.map((state) => marginal[state]),
    distribution: Number.isFinite(distribution?.mean) ? distribution : undefined,
  };
}

const priors = answerTo([]).beliefs;

/**
 * The variables that moved, but for observed and hidden ones, as `{v, before, after, strength}`.
 * The farthest comes first. The strength of a mark runs up to 1 for that one, if its move is large.
 */
function movesBetween(earlier, later, findings) {
  const observed = new Set(findings.map(({ v }) => v));
  const moves = later
    .map((after, v) => ({ v, after, before: earlier[v] }))
    .filter(({ v, before }) => before && !observed.has(v) && !variables[v].hidden)
    .map((move) => ({ ...move, distance: distanceBetween(move.before, move.after) }))
    .filter(({ distance }) => distance >= LEAST_MOVE)
    .sort((a, b) => b.distance - a.distance);
  const full = Math.max(LARGE_MOVE, moves[0]?.distance);
  const strength = (distance) => (distance < LEAST_MARKED ? 0 : Math.sqrt(distance / full).toFixed(2));
  return moves.map((move) => ({ ...move, strength: strength(move.distance) }));
}

/** The share of the probability that went elsewhere: the total variation distance. */
function distanceBetween(before, after) {
  const half = (ps, qs) => ps.reduce((sum, p, k) => sum + Math.abs(p - qs[k]), 0) / 2;
  if (after.probabilities) return half(before.probabilities, after.probabilities);
  if (!before.distribution || !after.distribution) return 0;
  // For a continuous variable, over intervals around the later mean.
  const { mean, sd } = after.distribution;
  const cuts = Array.from({ length: CUTS + 1 }, (_, k) => mean + sd * ((6 * k) / CUTS - 3));
  return half(sharesBetween(cuts, before.distribution), sharesBetween(cuts, after.distribution));
}

/** The probability below the first cut, between each two, and above the last. */
function sharesBetween(cuts, distribution) {
  const below = [0, ...cuts.map((x) => distribution.cdf(x)), 1];
  return below.slice(1).map((p, k) => p - below[k]);
}
