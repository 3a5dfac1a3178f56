// A measurement's density, with its mean and its 90% interval, over the outline of its prior.

const STEPS = 60, TAIL = 0.005, PEAK = 0.92;
const spanOf = (distribution, tail) => [distribution.quantile(tail), distribution.quantile(1 - tail)];

class Density {
  /** The plot's coordinates run from 0 to 1 both ways. */
  constructor(parent, prior) {
    Object.assign(this, { prior, priorSpan: spanOf(prior, TAIL) });
    const element = append(parent, "div", { className: "density" });
    const summary = append(element, "p", { className: "summary" });
    this.mean = append(summary, "b", { className: "mean" });
    this.interval = append(summary, "span", { className: "interval" });
    const plot = appendShape(element, "svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none" });
    this.shapes = ["band", "area", "outline", "mark"].map((kind) => appendShape(plot, "path", { class: kind }));
    const axis = append(element, "p", { className: "axis" });
    this.ends = [append(axis, "span"), append(axis, "span")];
  }

  /** `number` is given if it was observed. With neither, only the prior is drawn. */
  show(distribution, number) {
    const posterior = number === undefined ? distribution : undefined, mark = number ?? posterior?.mean;
    const [from, to] = posterior ? spanOf(posterior, 0.05) : [];
    // Quantiles are slow, so the posterior's tails are found only if the prior's may not hold them.
    const within = !posterior || (from >= this.priorSpan[0] && to <= this.priorSpan[1]);
    const reach = [...this.priorSpan, ...(within ? [] : spanOf(posterior, TAIL)), mark ?? this.prior.mean];
    const low = Math.min(...reach), width = Math.max(...reach) - low || 1;
    const at = (x) => (x - low) / width;
    const [area, outline] = curvesOf([posterior, this.prior], low, width);
    const paths = [
      posterior ? `M${at(from)},0V1H${at(to)}V0z` : "",
      posterior ? `M0,1L${area}L1,1z` : "",
      `M${outline}`,
      mark === undefined ? "" : `M${at(mark)},0V1`,
    ];
    this.shapes.forEach((shape, k) => shape.setAttribute("d", paths[k]));
    [low, low + width].forEach((x, k) => (this.ends[k].textContent = rounded(x, width)));
    const text = (x) => rounded(x, posterior.sd);
    this.mean.textContent = posterior ? `mean ${text(mark)}` : (number ?? "");
    this.interval.textContent = posterior ? `90%: ${text(from)} to ${text(to)}` : "";
  }
}

/** Points for each distribution, on one scale. Unlike a density, shares also show a spike. */
function curvesOf(distributions, low, width) {
  const step = width / STEPS;
  const cuts = Array.from({ length: STEPS + 2 }, (_, k) => low + (k - 0.5) * step);
  const shares = distributions.map((each) => (each ? sharesBetween(cuts, each).slice(1, -1) : []));
  const scale = PEAK / (Math.max(...shares.flat()) || 1);
  return shares.map((each) => each.map((share, k) => [k / STEPS, 1 - share * scale]).join(" "));
}
