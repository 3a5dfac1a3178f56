// One card for each variable. Names and labels enter the document only as text.

const byId = (id) => document.getElementById(id);
const board = byId("board"), viewport = document.querySelector("main");

function append(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

/** Never 0% or 100% for what is only nearly so. */
function percent(p) {
  if (p > 0 && p < 0.0005) return "<0.1%";
  if (p >= 0.9995 && p < 1 - 1e-12) return ">99.9%";
  return p === 0 || p >= 0.9995 ? `${Math.round(100 * p)}%` : `${(100 * p).toFixed(1)}%`;
}

class Row {
  constructor(parent, tag) {
    this.element = append(parent, tag);
    const parts = ["bar", "prior", "label", "percent"];
    [this.bar, this.prior, this.label, this.percent] = parts.map((className) =>
      append(this.element, "span", { className }),
    );
  }

  /** Touches only what has changed, which keeps a click quick among hundreds of cards. */
  show(label, p, prior) {
    if (label !== this.label.textContent || prior !== this.priorShown) {
      this.priorShown = prior;
      this.label.textContent = label;
      this.element.title = prior === undefined ? label : `${label}: prior ${percent(prior)}`;
      this.prior.style.setProperty("--prior", prior ?? 0);
    }
    const text = p === undefined ? "" : percent(p);
    if (text !== this.percent.textContent) {
      this.percent.textContent = text;
      this.bar.style.setProperty("--p", p ?? 0);
    }
  }
}

class Card {
  /** `observe(v, state, typed)` is told of each choice; a state of -1 clears the finding. */
  constructor(v, observe) {
    const { name, states, edges } = variables[v], { remark, parents, lines, bars } = page.cards[v];
    this.states = states;
    this.element = append(board, "section", { className: "card", role: "group", ariaLabel: name });
    this.element.style.setProperty("--lines", lines);
    append(this.element, "h3", { textContent: name, title: name });
    if (remark) append(this.element, "p", { className: "remark", textContent: remark });
    if (parents.length) {
      const textContent = `Parents: ${parents.map((u) => variables[u].name).join(", ")}`;
      append(this.element, "p", { className: "parents", textContent });
    }
    const rows = append(this.element, "div", { className: "rows" });
    this.rows = Array.from({ length: bars }, (_, k) => {
      const row = new Row(rows, "button");
      row.element.tabIndex = k ? -1 : 0; // the arrow keys reach the others
      row.element.onclick = () => observe(v, row.state === this.observed ? -1 : row.state);
      return row;
    });
    if (bars < states.length) this.addMenu(rows, name, (state) => observe(v, state));
    if (edges) this.addNumber(rows, variables[v], (state, typed) => observe(v, state, typed));
  }

  addMenu(rows, name, choose) {
    this.others = new Row(rows, "div");
    this.menu = append(rows, "select", { ariaLabel: `State of ${name}` });
    for (const textContent of ["Not observed", ...this.states]) {
      append(this.menu, "option", { textContent });
    }
    this.menu.onchange = () => choose(this.menu.selectedIndex - 1);
  }

  addNumber(rows, { name, edges }, choose) {
    const properties = { placeholder: "or type a number", ariaLabel: `Value of ${name}` };
    const input = (this.input = append(rows, "input", properties));
    input.oninput = () => {
      const typed = input.value.trim(), number = numberOf(typed), bad = Number.isNaN(number);
      input.ariaInvalid = bad && typed !== "";
      input.title = bad && typed ? "Not a number. Write it like 1234.5" : "";
      choose(bad ? -1 : binOf(edges, number), typed);
    };
  }

  /** `marginal` and `prior` are arrays, or undefined if there is none to show. */
  show(finding, marginal, prior) {
    this.observed = finding?.state;
    this.element.classList.toggle("observed", finding !== undefined);
    const shown = this.statesToShow(marginal ?? prior);
    this.rows.forEach((row, k) => {
      const state = (row.state = shown[k]), pressed = String(state === this.observed);
      row.show(this.states[state], marginal?.[state], prior?.[state]);
      if (row.element.ariaPressed !== pressed) row.element.ariaPressed = pressed;
    });
    if (this.menu) {
      const rest = (ps) => ps?.reduce((sum, p, state) => sum + (shown.includes(state) ? 0 : p), 0);
      this.others.show(`${this.states.length - shown.length} others`, rest(marginal), rest(prior));
      this.menu.selectedIndex = (this.observed ?? -1) + 1;
    }
  }

  /** All states; or of too many, the observed one and the likeliest, in their own order. */
  statesToShow(ps) {
    const all = [...this.states.keys()];
    if (!this.menu) return all;
    const present = this.rows.map((row) => row.state);
    if (this.observed !== undefined && present.includes(this.observed)) return present; // just clicked
    const weight = (state) => (state === this.observed ? 2 : (ps?.[state] ?? 0));
    const likeliest = all.sort((a, b) => weight(b) - weight(a)).slice(0, this.rows.length);
    return likeliest.sort((a, b) => a - b);
  }

  clearNumber() {
    if (this.input) Object.assign(this.input, { value: "", title: "", ariaInvalid: false });
  }
}
