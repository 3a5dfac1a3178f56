// The cards as a graph, and the camera that pans and zooms over it.

const camera = { x: 0, y: 0, scale: 1 };
const MARGIN = 20, AFAR = 0.45, LEGIBLE = 0.85, CLOSEST = 2.5, ZOOM_STEP = 1.4;
const PAPER = [680, 760], LEGIBLE_ON_PAPER = 0.7; // what A4 and Letter leave below the findings
const scaleToFit = (width, height) => Math.min(width / page.layout.size[0], height / page.layout.size[1]);

/** Place the cards and draw the arcs. Those of the card in hand come to the front. */
function drawGraph() {
  const { corners, arcs, dense, size } = page.layout, touching = deck.map(() => []);
  const front = byId("near-arcs");
  byId("arcs").classList.toggle("dense", dense);
  for (const [parent, child, [first, ...rest]] of arcs) {
    const path = appendShape(byId("arcs"), "path", { d: `M${first}C${rest.join(" ")}` });
    touching[parent].push(path);
    touching[child].push(path);
  }
  deck.forEach(({ element }, v) => {
    const [x, y] = corners[v], place = { x, y, height: page.cards[v].height };
    for (const key in place) element.style.setProperty(`--${key}`, `${place[key]}px`);
    const highlight = () => front.replaceChildren(...touching[v].map((path) => path.cloneNode()));
    for (const type of ["pointerenter", "focusin"]) element.addEventListener(type, highlight);
    element.onpointerleave = () => front.replaceChildren();
  });
  const onPaper = Math.min(1, scaleToFit(...PAPER));
  viewport.classList.toggle("fits-paper", onPaper >= LEGIBLE_ON_PAPER);
  viewport.style.setProperty("--paper-scale", onPaper);
  viewport.style.setProperty("--paper-height", `${size[1] * onPaper}px`);
}

function pan(right, down) {
  camera.x += right;
  camera.y += down;
  board.classList.toggle("afar", camera.scale < AFAR);
  board.style.transform = `translate(${camera.x}px, ${camera.y}px) scale(${camera.scale})`;
  frameOverview();
}

/** Put a point of the layout in the middle of the viewport. */
function lookAt(x, y, scale = camera.scale) {
  camera.scale = scale;
  pan(viewport.clientWidth / 2 - x * scale - camera.x, viewport.clientHeight / 2 - y * scale - camera.y);
}

/** Zoom about a point of the viewport, which stays where it is. */
function zoom(factor, x = viewport.clientWidth / 2, y = viewport.clientHeight / 2) {
  const scale = Math.min(CLOSEST, Math.max(fittingScale() / 2, camera.scale * factor));
  const shrink = 1 - scale / camera.scale;
  camera.scale = scale;
  pan((x - camera.x) * shrink, (y - camera.y) * shrink);
}

function fittingScale() {
  return Math.min(1.25, scaleToFit(viewport.clientWidth - 2 * MARGIN, viewport.clientHeight - 2 * MARGIN));
}

function fit() {
  lookAt(page.layout.size[0] / 2, page.layout.size[1] / 2, fittingScale());
}

/** Centre a card at a legible size, or its top if it is tall, but leave no more blank than the map needs. */
function lookAtCard({ v, element }) {
  const scale = camera.scale < LEGIBLE ? 1 : camera.scale;
  const halves = [viewport.clientWidth, viewport.clientHeight].map((side) => (side / 2 - MARGIN) / scale);
  const [width, height] = page.layout.size, wholes = [width, height + overviewHeight() / scale];
  const middle = [element.offsetWidth, element.offsetHeight].map((side, axis) => {
    const half = halves[axis], whole = wholes[axis];
    const wanted = page.layout.corners[v][axis] + Math.min(side / 2, half);
    return whole < 2 * half ? whole / 2 : Math.max(half, Math.min(whole - half, wanted));
  });
  lookAt(...middle, scale);
}

byId("zoom-in").onclick = () => zoom(ZOOM_STEP);
byId("zoom-out").onclick = () => zoom(1 / ZOOM_STEP);
byId("fit").onclick = fit;
