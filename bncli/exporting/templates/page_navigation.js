// Finding one's way: the two views, the search, and the keyboard.

const search = byId("search"), ZOOM_STEP = 1.4, PAN_STEP = 100;
let matches = [], nextMatch = 0;

function setView(graph) {
  document.body.classList.toggle("graph", graph);
  document.body.classList.toggle("list", !graph);
  byId("as-graph").ariaPressed = graph;
  byId("as-list").ariaPressed = !graph;
  if (graph) fit();
}

function goTo(card) {
  if (card.element.classList.contains("unmatched")) endSearch();
  reveal(card.element, true);
  card.rows[0].element.focus({ preventScroll: true });
}

function find() {
  const wanted = search.value.trim().toLowerCase();
  const names = variables.map(({ name }) => name.toLowerCase());
  const fitting = [...names.keys()].filter((v) => wanted && names[v].includes(wanted));
  matches = fitting.sort((a, b) => (names[b] === wanted) - (names[a] === wanted)).map((v) => deck[v]);
  nextMatch = 0;
  const found = new Set(matches);
  for (const card of deck) {
    card.element.classList.toggle("match", found.has(card));
    card.element.classList.toggle("unmatched", wanted !== "" && !found.has(card));
  }
  byId("matches").textContent = wanted ? `${matches.length} found` : "";
  if (matches.length) reveal(matches[0].element, true);
}

function endSearch() {
  search.value = "";
  find();
}

/** Do what a key means, and say whether it meant anything. */
function pressed({ key, shiftKey, target }) {
  const arrow = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] }[key];
  const zooming = { "+": ZOOM_STEP, "=": ZOOM_STEP, "-": 1 / ZOOM_STEP }[key];
  const states = deck.find(({ element }) => element.contains(target))?.rows.map((row) => row.element);
  if (key === "Escape") endSearch();
  else if (target === search && key === "Enter" && matches.length) goTo(matches[nextMatch++ % matches.length]);
  else if (target.matches("input, select")) return false;
  else if (key === "/") search.focus();
  else if (arrow?.[1] && states && !shiftKey) states.at((states.indexOf(target) - arrow[1]) % states.length).focus();
  else if (!showsGraph()) return false;
  else if (arrow) pan(PAN_STEP * arrow[0], PAN_STEP * arrow[1]);
  else if (zooming) zoom(zooming);
  else if (key === "0") fit();
  else return false;
  return true;
}

addEventListener("keydown", (event) => {
  if (!event.ctrlKey && !event.metaKey && !event.altKey && pressed(event)) event.preventDefault();
});
board.addEventListener("focusin", ({ target }) => {
  if (target.matches(":focus-visible")) reveal(target.closest(".card"), false);
});
search.oninput = find;
byId("views").hidden = !page.layout;
if (page.layout) {
  drawGraph(deck);
  followPointers();
  byId("as-graph").onclick = () => setView(true);
  byId("as-list").onclick = () => setView(false);
  byId("zoom-in").onclick = () => zoom(ZOOM_STEP);
  byId("zoom-out").onclick = () => zoom(1 / ZOOM_STEP);
  byId("fit").onclick = fit;
}
setView(page.layout !== null && innerWidth > 700); // a phone begins with the list
