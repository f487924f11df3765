// The page in a notebook's cell.
export function render({ model, el }) {
  el.classList.add("lab");
  // Jupyter would take the arrow keys and Enter for its own commands.
  el.addEventListener("keydown", (event) => event.stopPropagation());
  el.dataset.lmSuppressShortcuts = true;
  const lab = mount(el, (request) => model.send_msg(request));
  model.on("msg:custom", lab.receive);
  model.on("remove", () => lab.end(""));
  lab.ask({ action: "open" }, "Waiting for Python. If this cell is from an earlier day, run it again.");
}
