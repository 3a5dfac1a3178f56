// Finding a variable as a browser finds text: all matches are marked, and Enter goes to the next.

const search = byId("search");
const folded = (text) => text.trim().normalize("NFC").toLowerCase();
let matches = [], match = 0;

function find() {
  const wanted = folded(search.value), exact = (card) => folded(card.name) === wanted;
  matches = deck.filter(({ name }) => wanted && folded(name).includes(wanted));
  matches.sort((a, b) => exact(b) - exact(a));
  showMatch(0);
}

function showMatch(position) {
  match = (position + matches.length) % matches.length;
  const found = new Set(matches);
  for (const card of deck) {
    card.element.classList.toggle("match", found.has(card));
    card.element.classList.toggle("current", card === matches[match]);
  }
  const none = search.value.trim() && "No match";
  byId("matches").textContent = matches.length ? `${match + 1} of ${matches.length}` : none;
  byId("previous").hidden = byId("next").hidden = matches.length < 2;
  if (matches.length) reveal(matches[match]);
}

function endSearch() {
  if (matches.length && document.activeElement === search) goTo(matches[match]);
  search.value = "";
  find();
}

search.oninput = find;
search.onfocus = () => search.select(); // typing begins a new search
byId("previous").onclick = () => showMatch(match - 1);
byId("next").onclick = () => showMatch(match + 1);
