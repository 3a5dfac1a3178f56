// A variable's states as bars. Of many, only the likeliest show until all are asked for.

class Row {
  constructor(tag, label) {
    this.element = Object.assign(document.createElement(tag), { className: "row" });
    [this.bar, this.prior, this.label, this.percent] = ["bar", "prior", "label", "percent"].map(
      (className) => append(this.element, "span", { className }),
    );
    this.label.append(isolated(label));
  }

  /** Either probability may be undefined. */
  show(p, prior) {
    const texts = [p, prior].map((each) => (each === undefined ? "" : percent(each)));
    if (String(texts) === this.shown) return;
    this.shown = String(texts);
    this.percent.textContent = texts[0];
    this.element.title = texts[1] && `Prior: ${texts[1]}`;
    this.bar.style.setProperty("--p", p ?? 0);
    this.prior.style.setProperty("--prior", prior ?? 0);
  }
}

class StateList {
  /** `bars` states show at first. With `choose(state)`, they are buttons. */
  constructor(parent, v, bars, choose) {
    Object.assign(this, { v, bars, choose, rows: new Map(), states: [], unfolded: false });
    this.element = append(parent, "div", { className: "rows" });
    if (bars === variables[v].states.length) return;
    this.others = new Row("button", "");
    this.others.element.classList.add("others");
    this.others.element.onclick = () => {
      this.unfolded = !this.unfolded;
      this.element.classList.toggle("unfolded", this.unfolded);
      this.show(this.probabilities, this.observed);
    };
    parent.append(this.others.element);
  }

  show(probabilities, observed) {
    Object.assign(this, { probabilities, observed });
    const prior = priors[this.v].probabilities;
    if (!this.beingClicked) this.arrange(this.statesToShow(probabilities, prior));
    for (const state of this.states) {
      const row = this.rows.get(state);
      row.show(probabilities?.[state], prior?.[state]);
      if (this.choose) update(row.element, { ariaPressed: String(state === observed) });
    }
    if (this.others) this.showOthers(probabilities, prior);
  }

  statesToShow(probabilities, prior) {
    const { states, edges } = variables[this.v], all = [...states.keys()];
    if (!this.others || (this.unfolded && edges)) return all;
    const weight = (state) => (state === this.observed ? 2 : (probabilities?.[state] ?? 0));
    all.sort((a, b) => weight(b) - weight(a) || (prior ? prior[b] - prior[a] : 0));
    if (this.unfolded) return all;
    const inPlot = (state) => page.cards[this.v].plotted && state <= edges.length;
    return all.filter((state) => !inPlot(state)).slice(0, this.bars);
  }

  arrange(states) {
    if (String(states) === String(this.states)) return;
    this.states = states;
    this.element.replaceChildren(...states.map((state) => this.rowOf(state).element));
    // Tab reaches the first, and the arrow keys the others.
    if (this.choose) [...this.element.children].forEach((row, k) => (row.tabIndex = k ? -1 : 0));
  }

  rowOf(state) {
    if (this.rows.has(state)) return this.rows.get(state);
    const row = new Row(this.choose ? "button" : "div", page.cards[this.v].labels[state]);
    this.rows.set(state, row);
    if (!this.choose) return row;
    row.element.onclick = () => {
      this.beingClicked = true; // the rows stay put, or pressing again would meet another state
      this.choose(state === this.observed ? undefined : state);
      this.beingClicked = false;
    };
    return row;
  }

  showOthers(probabilities, prior) {
    const { states, edges } = variables[this.v], shown = new Set(this.states);
    const rest = (ps) => ps?.reduce((sum, p, state) => sum + (shown.has(state) ? 0 : p), 0);
    const count = states.length - shown.size, { plotted } = page.cards[this.v];
    const more = plotted && count === edges.length + 1 ? counted(count, "bin") : counted(count, "other");
    update(this.others.label, { textContent: this.unfolded ? "▴ Show fewer" : `▾ ${more}` });
    update(this.others.element, { ariaExpanded: String(this.unfolded) });
    if (this.unfolded || !shown.size) this.others.show();
    else this.others.show(rest(probabilities), rest(prior));
  }
}
