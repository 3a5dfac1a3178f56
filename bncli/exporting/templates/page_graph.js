// The cards as a graph, which pans and zooms.

const camera = { x: 0, y: 0, scale: 1 };
const MARGIN = 20, AFAR = 0.3, READABLE = 0.8, CLOSEST = 2.5, DRAG = 5;
const extent = page.layout && measureGraph();
const showsGraph = () => document.body.classList.contains("graph");

/** Place the cards and draw the arcs. Those of the card in hand come to the front. */
function drawGraph(deck) {
  const { corners, arcs, dense } = page.layout, touching = deck.map(() => []);
  const behind = byId("arcs"), front = byId("near-arcs");
  behind.classList.toggle("dense", dense);
  for (const [parent, child, [first, ...rest]] of arcs) {
    const path = behind.appendChild(document.createElementNS(behind.namespaceURI, "path"));
    path.setAttribute("d", `M${first}C${rest.join(" ")}`);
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
}

/** The box around all cards and arcs. */
function measureGraph() {
  const { corners, arcs } = page.layout;
  const farCorners = page.cards.map(({ height }, v) => [corners[v][0] + page.width, corners[v][1] + height]);
  const points = [...Object.values(corners), ...farCorners, ...arcs.flatMap((arc) => arc[2])];
  const [xs, ys] = [0, 1].map((axis) => points.map((point) => point[axis]));
  const left = Math.min(...xs), top = Math.min(...ys);
  return { left, top, width: Math.max(...xs) - left, height: Math.max(...ys) - top };
}

function pan(right, down) {
  camera.x += right;
  camera.y += down;
  board.classList.toggle("afar", camera.scale < AFAR);
  board.style.transform = `translate(${camera.x}px, ${camera.y}px) scale(${camera.scale})`;
}

function fittingScale() {
  const { width, height } = extent, { clientWidth, clientHeight } = viewport;
  return Math.min(1.25, (clientWidth - 2 * MARGIN) / width, (clientHeight - 2 * MARGIN) / height);
}

/** Zoom about a point of the viewport, which stays where it is. */
function zoom(factor, x = viewport.clientWidth / 2, y = viewport.clientHeight / 2) {
  const scale = Math.min(CLOSEST, Math.max(fittingScale() / 2, camera.scale * factor));
  const shrink = 1 - scale / camera.scale;
  camera.scale = scale;
  pan((x - camera.x) * shrink, (y - camera.y) * shrink);
}

function fit() {
  camera.scale = fittingScale();
  camera.x = viewport.clientWidth / 2 - (extent.left + extent.width / 2) * camera.scale;
  camera.y = viewport.clientHeight / 2 - (extent.top + extent.height / 2) * camera.scale;
  pan(0, 0);
}

/** Bring an element into view at a size that can be read. Unless `always`, only if it is not. */
function reveal(element, always) {
  if (!showsGraph()) return element.scrollIntoView({ block: always ? "center" : "nearest" });
  const view = viewport.getBoundingClientRect(), tooSmall = camera.scale < AFAR;
  if (tooSmall || (always && camera.scale < READABLE)) zoom(1 / camera.scale);
  const { left, right, top, bottom } = element.getBoundingClientRect();
  const outside = left < view.left || right > view.right || top < view.top || bottom > view.bottom;
  if (always || tooSmall || outside) {
    pan((view.left + view.right - left - right) / 2, (view.top + view.bottom - top - bottom) / 2);
  }
}

/** One pointer drags, two pinch, and the wheel zooms. A drag that ends on a state is no click. */
function followPointers() {
  const pointers = new Map();
  let dragged = false;
  const place = ({ clientX, clientY }) => {
    const view = viewport.getBoundingClientRect();
    return [clientX - view.left, clientY - view.top];
  };
  const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
  viewport.onpointerdown = (event) => {
    dragged = false;
    if (!showsGraph() || event.button || event.target.closest("input, select, #zoom")) return;
    pointers.set(event.pointerId, place(event));
  };
  addEventListener("pointermove", (event) => {
    const from = pointers.get(event.pointerId), to = from && place(event);
    if (!from || (!dragged && distance(from, to) < DRAG)) return;
    dragged = true;
    pointers.set(event.pointerId, to);
    const other = [...pointers.values()].find((point) => point !== to);
    if (other) zoom(distance(to, other) / Math.max(1, distance(from, other)), ...other);
    else pan(to[0] - from[0], to[1] - from[1]);
  });
  for (const type of ["pointerup", "pointercancel"]) {
    addEventListener(type, (event) => pointers.delete(event.pointerId));
  }
  const onClick = (event) => {
    if (!showsGraph() || !event.detail) return; // a key's click has no detail
    // From afar nobody can tell the states apart, so a click on a card goes there.
    const card = camera.scale < AFAR && event.target.closest(".card");
    if (dragged || card) event.stopPropagation();
    if (!dragged && card) reveal(card, true);
  };
  viewport.addEventListener("click", onClick, { capture: true });
  const onWheel = (event) => {
    if (!showsGraph()) return;
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1) * (event.ctrlKey ? 5 : 1);
    zoom(Math.exp(-Math.max(-200, Math.min(200, pixels)) / 500), ...place(event));
  };
  viewport.addEventListener("wheel", onWheel, { passive: false });
}
