// Jupyter's server drops a message of more than 10 MB without a word, so a file goes in pieces.
const PIECE = 1 << 20;

function add(parent, tag, properties) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function render({ model, el }) {
  const label = model.get("label");
  const row = add(el, "div", { className: "widget-inline-hbox widget-text" });
  row.style.width = "auto";
  const chooser = add(row, "input", { type: "file", hidden: true });
  const button = add(row, "button", { textContent: `Upload ${label}`, className: "jupyter-button widget-button" });
  const box = add(row, "input", { type: "text", placeholder: `or type the path of ${label}, and press Enter` });
  button.style.cssText = "width: 220px; margin-right: 4px";
  box.style.cssText = "width: 420px; flex: 0 1 auto";

  button.onclick = () => chooser.click();
  box.onkeydown = (event) => event.key === "Enter" && model.send({ path: box.value });
  chooser.onchange = async () => {
    const file = chooser.files[0];
    button.disabled = true;
    try {
      for (let start = 0; start === 0 || start < file.size; start += PIECE) {
        const piece = await file.slice(start, start + PIECE).arrayBuffer();
        model.send({ name: file.name, start, size: file.size }, undefined, [piece]);
      }
    } finally {
      chooser.value = ""; // or the same file could not be chosen again
      button.disabled = false;
    }
  };
}

export default { render };
