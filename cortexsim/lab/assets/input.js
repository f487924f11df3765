// Turns clicks, keys and files into requests. An element's data-action names its request.
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

function listen(root, ask) {
  function on(type, selector, handle) {
    root.addEventListener(type, (event) => {
      const element = event.target.closest(selector);
      if (element) handle(element, event);
    });
  }

  function moveProbe(x, y) {
    const [right, up] = [x, y].map((value) => Math.max(-1, Math.min(1, value)));
    ask({ action: "probe", x: right, y: up });
  }

  function dragProbe(pad, event) {
    if (event.type === "pointerdown") pad.setPointerCapture(event.pointerId);
    const { x, y } = shares(pad, event);
    if (pad.hasPointerCapture(event.pointerId)) moveProbe(2 * x - 1, 1 - 2 * y);
  }

  on("click", "button[data-action]", ({ dataset: { action, field = "value" }, value }) =>
    ask(value ? { action, [field]: value } : { action }));
  on("change", "select", ({ dataset: { action, name }, value }) => ask({ action, name, value }));
  on("input", "[type=range]", ({ dataset: { action, field = "value" }, value }) =>
    ask({ action, [field]: value }));
  on("keydown", ".options input", ({ value }, { key }) => {
    if (key === "Enter") ask({ action: "options", value });
  });

  // A pinch or a scroll is no click, so neither can kill a neuron.
  on("click", ".clickable", (picture, event) =>
    ask({ action: "click", side: +picture.dataset.side, ...shares(picture, event) }));
  on("keydown", ".viewport", (viewport, event) => {
    if (event.key in ARROWS || event.key === "Enter" || event.key === " ") {
      event.preventDefault();
      ask({ action: "key", side: +viewport.dataset.side, key: event.key });
    }
  });

  on("pointerdown", ".pad", dragProbe);
  on("pointermove", ".pad", dragProbe);
  on("keydown", ".pad", ({ dataset: { x, y } }, event) => {
    if (!(event.key in ARROWS)) return;
    event.preventDefault();
    const [right, up] = ARROWS[event.key];
    moveProbe(+x + right / 10, +y + up / 10);
  });

  on("click", "button.upload", (button) => button.nextElementSibling.click());
  on("change", "[type=file]", async (input) => {
    const files = [...input.files];
    const size = files.reduce((sum, file) => sum + file.size, 0);
    const name = files.length === 1 ? files[0].name : `${files.length} files`;
    if (size > input.dataset.limit) ask({ action: "too_large", name, size });
    else if (files.length) {
      const contents = await Promise.all(files.map(read));
      ask({ action: "upload", kind: input.dataset.kind, files: contents }, `Reading ${name}…`);
    }
    input.value = ""; // So that a file can be mended and chosen again.
  });
}

// Where the pointer is, from 0 to 1 across and down the element.
function shares(element, { clientX, clientY }) {
  const { left, top, width, height } = element.getBoundingClientRect();
  return { x: (clientX - left) / width, y: (clientY - top) / height };
}

function read(file) {
  return new Promise((resolve) => {
    const reader = new FileReader();
    // A file that cannot be read arrives empty, and Python says so.
    reader.onloadend = () => resolve([file.name, reader.result?.split("base64,")[1] ?? ""]);
    reader.readAsDataURL(file);
  });
}
