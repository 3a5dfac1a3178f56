// A case is a Map from variables' names to what was entered for them, as text, the latest last.
// It is never changed in place, and it keeps even what the model cannot use.

/** A copy with one entry set, or cleared if `text` is undefined. */
function withEntry(entries, name, text) {
  const copy = new Map(entries);
  copy.delete(name);
  return text === undefined ? copy : copy.set(name, text);
}

const toFragment = (entries) => String(new URLSearchParams([...entries]));
const fromFragment = (fragment) => new Map(new URLSearchParams(fragment));

const QUOTED = String.raw`"(?:[^"\\\0-\x1f]|\\["\\/bfnrt]|\\u[\da-fA-F]{4})*"`;
const LINE = new RegExp(String.raw`^(${QUOTED}|[^=]*?)\s*(?:=\s*(.*))?$`, "s");
const quoted = (text) => (/^$|^[\s"]|\s$|[=\0-\x1f]/.test(text) ? JSON.stringify(text) : text);
const unquoted = (text) => (new RegExp(`^${QUOTED}$`).test(text) ? JSON.parse(text) : text);

/** A line `name = value` for each entry, with JSON's quotes where they are needed. */
const toText = (entries) => [...entries].map((entry) => entry.map(quoted).join(" = ")).join("\n");

/** From such lines, or from the address of a case. */
function fromText(text) {
  const address = text.trim().match(/^(?:file|https?):\/\/[^\s#]*(?:#(\S*))?$/);
  if (address) return fromFragment(address[1] ?? "");
  const lines = text.split("\n").map((line) => line.trim()).filter(Boolean);
  return new Map(lines.map((line) => line.match(LINE).slice(1).map((part) => unquoted(part ?? ""))));
}
