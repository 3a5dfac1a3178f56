// The numbers within a bin. Nearly all lie evenly between neighbouring quantiles, of which two equal
// ones make a spike. The rest is a flat background, which in the end bins falls off exponentially.

/** The share of a bin that its quantiles put above x + from, and at or below x + to. */
function shareBetween({ quantiles, background }, x, from, to) {
  let pieces = 0;
  for (let k = 1; k < quantiles.length; k++) {
    const a = quantiles[k - 1] - x, b = quantiles[k] - x;
    if (a > from && b <= to) pieces += 1;
    else if (a < to && b > from) pieces += (Math.min(b, to) - Math.max(a, from)) / (quantiles[k] - quantiles[k - 1]);
  }
  return ((1 - background) * pieces) / (quantiles.length - 1);
}

/** Given that x is in bin k. A number stands for the step around it, which a spike fills. */
function binLogDensity({ step, lowerTail, upperTail, bins }, k, x) {
  const { low, high, height } = bins[k], shaped = shareBetween(bins[k], x, -step / 2, step / 2) / step;
  const beyond = Math.max(0, (low - x) / lowerTail, (x - high) / upperTail);
  return shaped > 0 ? Math.log(shaped + height * Math.exp(-beyond)) : Math.log(height) - beyond;
}

function binBelow({ lowerTail, upperTail, bins }, k, x) {
  const { low, high, height } = bins[k];
  let width = Math.max(0, Math.min(x, high) - low);
  if (k === 0) width += lowerTail * Math.exp(Math.min(0, x - low) / lowerTail);
  if (k === bins.length - 1) width += upperTail * (1 - Math.exp(Math.min(0, high - x) / upperTail));
  return shareBetween(bins[k], x, -Infinity, 0) + height * width;
}

/** The parts of a binned variable's mixture, given that it is a number and not a word. */
function binParts(v, posterior) {
  const shape = shapes[v], parts = shape.bins.map(({ mean, sd }, k) => ({
    weight: posterior[k],
    mean,
    variance: sd * sd,
    below: (x) => binBelow(shape, k, x),
    density: (x) => (binOf(variables[v].edges, x) === k ? Math.exp(binLogDensity(shape, k, x)) : 0),
  }));
  return parts.filter(({ weight }) => weight > 0);
}
