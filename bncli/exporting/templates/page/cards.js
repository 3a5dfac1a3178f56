// One card for each variable: where its finding is entered, and its posterior shown.

class Card {
  constructor(v) {
    const { name, states } = variables[v], { labels, plotted, bars, menu } = page.cards[v];
    const properties = { className: "card", role: "group", ariaLabel: name, tabIndex: -1 };
    Object.assign(this, { v, name, element: append(board, "section", properties) });
    const choose = (state) => changeCase(withEntry(currentCase, name, labels[state]));
    this.addHeading();
    if (takesNumbers(variables[v])) this.addNumberBox();
    if (plotted && priors[v].distribution) this.density = new Density(this.element, priors[v].distribution);
    if (states.length) this.list = new StateList(this.element, v, bars, choose);
    if (menu) this.addMenu(labels, choose);
  }

  addHeading() {
    const { remark, parents } = page.cards[this.v], heading = append(this.element, "hgroup");
    append(heading, "h3").append(isolated(this.name));
    if (remark) append(heading, "p", { className: "remark", textContent: remark });
    if (!parents.length) return;
    const line = append(heading, "p", { className: "parents", textContent: "Parents: " });
    parents.forEach((u, k) => {
      if (k) line.append(", ");
      line.append(Object.assign(isolated(variables[u].name), { onclick: () => goTo(deck[u]) }));
    });
  }

  /** A box of type "number" would hide from the page what it cannot read. */
  addNumberBox() {
    const entry = append(this.element, "div", { className: "entry" });
    const box = (this.box = append(entry, "input", {
      inputMode: "decimal",
      autocomplete: "off",
      placeholder: "Type a number",
      ariaLabel: `Value of ${this.name}`,
    }));
    const enter = (text) => changeCase(withEntry(currentCase, this.name, text || undefined), this.name);
    box.oninput = () => enter(box.value.trimStart());
    box.onblur = () => (typingIn = null);
    // The numeric keyboards of some phones have no minus.
    const sign = append(entry, "button", { textContent: "±", ariaLabel: `Change the sign of ${this.name}` });
    sign.onclick = () => {
      box.focus();
      enter(/^[-−]/.test(box.value) ? box.value.slice(1) : `-${box.value.replace(/^\+/, "")}`);
    };
    this.objection = append(this.element, "p", { hidden: true });
  }

  addMenu(labels, choose) {
    this.menu = append(this.element, "select", { ariaLabel: `State of ${this.name}` });
    for (const textContent of ["Not observed", ...labels]) append(this.menu, "option", { textContent });
    this.menu.onchange = () => choose(this.menu.selectedIndex - 1);
  }

  /** Each argument may be undefined. */
  show(finding, belief, strength = 0) {
    this.element.classList.toggle("observed", finding?.value !== undefined);
    this.element.style.setProperty("--moved", strength);
    if (this.box) this.showEntry(finding);
    this.density?.show(belief?.distribution, finding?.number);
    this.list?.show(belief?.probabilities, finding?.state);
    if (this.menu) this.menu.selectedIndex = (finding?.state ?? -1) + 1;
  }

  showEntry(finding = { text: "" }) {
    const { text, problem, state, number } = finding, textContent = objectionTo(finding);
    const chosen = state !== undefined && number === undefined && Number.isNaN(numberOf(text));
    const value = chosen && typingIn !== this.name ? "" : text;
    // A browser that resets its boxes after Back resets them to the default.
    update(this.box, { value, defaultValue: value, ariaInvalid: String(!!problem) });
    update(this.objection, { textContent, hidden: !textContent, className: `objection ${gravityOf(finding)}` });
  }
}
