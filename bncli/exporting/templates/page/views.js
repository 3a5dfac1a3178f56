// The two views, graph and list, and the reader's place in them.

const showsGraph = () => document.body.classList.contains("graph");
const cardOf = (target) => deck.find(({ element }) => element.contains(target));
let place; // the card that was last gone to or used

function setView(graph) {
  document.body.classList.toggle("graph", graph);
  document.body.classList.toggle("list", !graph);
  byId("as-graph").ariaPressed = graph;
  byId("as-list").ariaPressed = !graph;
  viewport.scrollTop = 0;
}

function switchView(graph) {
  if (graph === showsGraph()) return;
  const card = place && isInView(place.element, "partly") ? place : middleCard();
  setView(graph);
  if (graph && fittingScale() >= LEGIBLE) fit();
  else reveal(card);
}

function isInView(element, partly) {
  const view = viewport.getBoundingClientRect(), { left, right, top, bottom } = element.getBoundingClientRect();
  if (partly) return right > view.left && left < view.right && bottom > view.top && top < view.bottom;
  return left >= view.left && right <= view.right && top >= view.top && bottom <= view.bottom;
}

function middleCard() {
  const view = viewport.getBoundingClientRect();
  const distances = deck.map(({ element }) => {
    const { left, right, top, bottom } = element.getBoundingClientRect();
    return Math.hypot(left + right - view.left - view.right, top + bottom - view.top - view.bottom);
  });
  return deck[distances.indexOf(Math.min(...distances))];
}

function reveal(card) {
  place = card;
  if (showsGraph()) return fittingScale() >= Math.max(LEGIBLE, camera.scale) ? fit() : lookAtCard(card);
  card.element.scrollIntoView({ block: card.element.offsetHeight < viewport.clientHeight ? "center" : "start" });
}

/** The card itself takes the focus, so that a stray Enter changes nothing. */
function goTo(card) {
  unfoldPanel(false);
  reveal(card);
  card.element.focus({ preventScroll: true });
}

/** Keep in view what the keyboard has reached. A list scrolls there by itself. */
function followFocus({ target }) {
  place = cardOf(target);
  if (!showsGraph() || !target.matches(":focus-visible")) return;
  if (camera.scale < AFAR || !isInView(target)) reveal(place);
  if (target === place.element || isInView(target)) return;
  pan(0, viewport.getBoundingClientRect().bottom - MARGIN - target.getBoundingClientRect().bottom);
}

/**
 * The whole graph if it is legible. Otherwise the list, on a phone or to fill in for a target; or
 * the graph around the last finding, or the variable with the most arcs.
 */
function openView() {
  byId("views").hidden = !page.layout;
  const small = innerWidth <= 700 || innerHeight <= 450, whole = page.layout && fittingScale() >= LEGIBLE;
  setView(page.layout !== null && !small && (whole || !watched.length));
  if (!showsGraph()) return;
  if (whole) return fit();
  const ends = deck.map(() => 0);
  for (const [parent, child] of page.layout.arcs) for (const v of [parent, child]) ends[v]++;
  reveal(deck[positionOf.get([...currentCase.keys()].at(-1)) ?? ends.indexOf(Math.max(...ends))]);
}

board.addEventListener("focusin", followFocus);
byId("as-graph").onclick = () => switchView(true);
byId("as-list").onclick = () => switchView(false);
