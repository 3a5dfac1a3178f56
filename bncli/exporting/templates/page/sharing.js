// The dialog that gives the case as an address or as text, and takes another.

/** `navigator.clipboard` would do only for a page that is a local file or comes over HTTPS. */
function copyFrom(field) {
  field.select();
  byId("copied").textContent = document.execCommand("copy") ? "Copied" : "Copy the selected text";
}

byId("share").onclick = () => {
  byId("case-address").value = addressOf(currentCase);
  byId("case-text").value = toText(currentCase);
  byId("copied").textContent = "";
  byId("sharing").showModal();
};
byId("copy-address").onclick = () => copyFrom(byId("case-address"));
byId("copy-text").onclick = () => copyFrom(byId("case-text"));
byId("close-sharing").onclick = () => byId("sharing").close();
byId("use-text").onclick = () => {
  byId("sharing").close();
  changeCase(fromText(byId("case-text").value));
};
addEventListener("popstate", () => byId("sharing").close()); // it would show the case before
