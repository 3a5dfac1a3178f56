// Numbers in the evidence, and the posteriors of measurements.

/** What is asked of a measurement. Each part has a weight, two moments, `below` and `density`. */
function distributionOf(parts) {
  const total = parts.reduce((sum, { weight }) => sum + weight, 0);
  const average = (term) => parts.reduce((sum, part) => sum + part.weight * term(part), 0) / total;
  const mean = average((part) => part.mean);
  const sd = Math.sqrt(average((part) => part.variance + (part.mean - mean) ** 2));
  const cdf = (x) => (Number.isNaN(x) ? x : Math.min(1, average((part) => part.below(x))));
  const pdf = (x) => (Number.isNaN(x) ? x : average((part) => part.density(x)));

  /** By bisection within Chebyshev's bounds. It tries 0 first, so that a spike there is hit. */
  function quantile(p) {
    if (!(p > 0 && p < 1)) throw new RangeError(`a quantile needs 0 < p < 1, not ${p}`);
    let low = mean - sd / Math.sqrt(p), high = mean + sd / Math.sqrt(1 - p);
    for (;;) {
      const middle = low < 0 && high > 0 ? 0 : low / 2 + high / 2;
      if (!(low < middle && middle < high)) return high;
      if (cdf(middle) < p) low = middle;
      else high = middle;
    }
  }
  return { mean, sd, quantile, cdf, pdf };
}

function pointPart(at) {
  return { weight: 1, mean: at, variance: 0, below: (x) => +(x >= at), density: (x) => (x === at ? Infinity : 0) };
}

/** `propagate`, with a number or NaN for each variable, and with `distributions` by variable. */
function infer(codes, numbers = variables.map(() => NaN)) {
  let logDensity = blocks.reduce((sum, block) => sum + sendBlock(block, codes, numbers), 0);
  variables.forEach(({ edges, measurement }, v) => {
    if (edges && measurement?.density && !Number.isNaN(numbers[v])) {
      logDensity += binLogDensity(shapes[v], codes[v], numbers[v]);
    }
  });
  const { posteriors, logEvidence } = propagate(codes), distributions = [];
  if (!posteriors || logDensity === -Infinity) return { posteriors: null, logEvidence: -Infinity, distributions };
  let next = 0;
  for (const v of targets) {
    const posterior = posteriors.subarray(next, (next += cards[v]));
    if (!Number.isNaN(numbers[v])) distributions[v] = distributionOf([pointPart(numbers[v])]);
    else if (shapes[v]?.bins) distributions[v] = distributionOf(binParts(v, posterior));
  }
  const wanted = new Set(targets);
  for (const { variable, parts } of blocks.flatMap((block) => blockParts(block, numbers, wanted))) {
    distributions[variable] = distributionOf(parts);
  }
  return { posteriors, logEvidence: Math.min(0, logEvidence) + logDensity, distributions };
}
