// The explorable map. Neurons are unit squares at their places, with y pointing down.
(async () => {
  const root = document.getElementById("explorer");
  const part = (selector) => root.querySelector(selector);
  const [sheet, menu, fields] = [part(".sheet"), part("select"), part("img")];
  const bytes = Uint8Array.from(atob(root.dataset.map), (letter) => letter.charCodeAt(0));
  const unpacked = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const map = await new Response(unpacked).json();
  await fields.decode();

  const extent = (axis) => map.places.reduce((most, place) => Math.max(most, place[axis]), 0) + 1;
  const [width, height] = [extent(0), extent(1)];
  const middles = map.places.map(([x, y]) => [x + 0.5, height - y - 0.5]);
  const [tileHeight, tileWidth] = map.tile;
  const view = { x: width / 2, y: height / 2, zoom: 1 };
  const pointers = new Map();
  let picked = null;
  let dragged = 0;
  sheet.style.aspectRatio = Math.min(Math.max(width / height, 1), 2.5);

  const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
  const scale = () => view.zoom * Math.min(sheet.clientWidth / width, sheet.clientHeight / height);
  const onScreen = ([x, y], size) => [
    (x - view.x) * size + sheet.clientWidth / 2,
    (y - view.y) * size + sheet.clientHeight / 2,
  ];

  function onMap({ clientX, clientY }) {
    const box = sheet.getBoundingClientRect();
    return [
      view.x + (clientX - box.left - box.width / 2) / scale(),
      view.y + (clientY - box.top - box.height / 2) / scale(),
    ];
  }

  function partners(edges, neuron) {
    const first = edges.counts.slice(0, neuron).reduce((sum, count) => sum + count, 0);
    const steps = edges.steps.slice(first, first + edges.counts[neuron]);
    return steps.map((step, k) => ({ other: neuron + step, weight: edges.weights[first + k] }));
  }

  function colour({ values, limits: [low, high], key: { colours } }, neuron) {
    if (values[neuron] === null) return map.unknown;
    const share = clamp((values[neuron] - low) / (high - low), 0, 1);
    return colours[Math.round(share * (colours.length - 1))];
  }

  function drawField(pen, neuron, left, top, across, down) {
    const [row, column] = [map.corners[0][neuron], map.corners[1][neuron]];
    pen.drawImage(fields, column, row, tileWidth, tileHeight, left, top, across, down);
  }

  function draw() {
    view.x = clamp(view.x, width / 2 / view.zoom, width - width / 2 / view.zoom);
    view.y = clamp(view.y, height / 2 / view.zoom, height - height / 2 / view.zoom);
    // Until it is zoomed, a finger on the map scrolls the page.
    sheet.style.touchAction = view.zoom > 1 ? "none" : "pan-y";
    root.dataset.zoom = view.zoom;
    const [across, down, size] = [sheet.clientWidth, sheet.clientHeight, scale()];
    [sheet.width, sheet.height] = [across * devicePixelRatio, down * devicePixelRatio];
    const [pen, feature] = [sheet.getContext("2d"), map.features[menu.value]];
    const side = size > 12 ? 0.94 * size : size + 0.6;
    const tall = (side * tileHeight) / Math.max(tileWidth, tileHeight);
    const wide = (tall * tileWidth) / tileHeight;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.imageSmoothingEnabled = wide * devicePixelRatio < tileWidth;
    middles.forEach(([mapX, mapY], neuron) => {
      const [x, y] = [(mapX - view.x) * size + across / 2, (mapY - view.y) * size + down / 2];
      if (x < -size || y < -size || x > across + size || y > down + size) return;
      if (!feature || !map.alive[neuron]) {
        drawField(pen, neuron, x - wide / 2, y - tall / 2, wide, tall);
      } else {
        pen.fillStyle = colour(feature, neuron);
        pen.fillRect(x - side / 2, y - side / 2, side, side);
      }
    });
    if (picked !== null) markPicked(pen, size);
    for (const key of root.querySelectorAll("[data-key]")) key.hidden = key.dataset.key !== menu.value;
  }

  function markPicked(pen, size) {
    const stroke = (path, ink, thickness) => {
      for (const [style, line] of [["white", thickness + 2], [ink, thickness]]) {
        [pen.strokeStyle, pen.lineWidth] = [style, line];
        pen.stroke(path);
      }
    };
    const [x, y] = onScreen(middles[picked], size);
    for (const { other, weight } of Object.values(map.edges).flatMap((edges) => partners(edges, picked))) {
      const ring = new Path2D();
      ring.arc(...onScreen(middles[other], size), Math.max(0.5 * size, 2), 0, 2 * Math.PI);
      stroke(ring, weight < 0 ? "#c84836" : "#2a68a8", size > 12 ? 2 : 1);
    }
    const [box, side] = [new Path2D(), Math.max(size, 8)];
    box.rect(x - side / 2, y - side / 2, side, side);
    stroke(box, "#1f2933", 3);
  }

  function element(tag, text, ...children) {
    const made = Object.assign(document.createElement(tag), { textContent: text });
    made.append(...children);
    return made;
  }

  function listOf(words, edges, neuron) {
    const [some, all] = [partners(edges, neuron), edges.all[neuron]];
    const buttons = some.map(({ other, weight }) => {
      const button = element("button", map.names[other] + (weight === 1 ? "" : `, weight ${weight}`));
      button.classList.toggle("negative", weight < 0);
      button.onclick = () => {
        pick(other, true);
        sheet.focus({ preventScroll: true });
      };
      return button;
    });
    const which = some.length < all ? `, of which ${some.length} are ringed` : all ? ", ringed on the map" : "";
    return [element("p", `${words} ${all} neuron${all === 1 ? "" : "s"}${which}`), ...buttons];
  }

  function pick(neuron, follow = false) {
    picked = neuron;
    if (follow) [view.x, view.y] = middles[neuron];
    part("h3").textContent = `Neuron ${map.names[neuron]}${map.alive[neuron] ? "" : ", lesioned"}`;
    const field = Object.assign(part(".field"), { hidden: false, width: tileWidth, height: tileHeight });
    drawField(field.getContext("2d"), neuron, 0, 0, tileWidth, tileHeight);
    const row = ({ key, values }) =>
      element("div", "", element("dt", key.label), element("dd", values[neuron] ?? "none"));
    part(".rows").replaceChildren(...Object.values(map.features).map(row));
    const lists = Object.entries(map.edges).flatMap(([words, edges]) => listOf(words, edges, neuron));
    part(".partners").replaceChildren(...lists);
    draw();
  }

  // The neuron with the least cost, if that is finite.
  function best(cost) {
    const costs = middles.map(cost);
    const least = costs.reduce((a, b) => Math.min(a, b));
    return least < Infinity ? costs.indexOf(least) : null;
  }

  function zoom(factor, [x, y] = picked === null ? [view.x, view.y] : middles[picked]) {
    const next = clamp(view.zoom * factor, 1, Math.max(width, height, 3) / 3);
    view.x = x + ((view.x - x) * view.zoom) / next;
    view.y = y + ((view.y - y) * view.zoom) / next;
    view.zoom = next;
    draw();
  }

  sheet.onpointerdown = (event) => {
    sheet.setPointerCapture(event.pointerId);
    dragged = pointers.size ? Infinity : 0;
    pointers.set(event.pointerId, event);
  };
  sheet.onpointermove = (event) => {
    const last = pointers.get(event.pointerId);
    if (!last) return;
    const other = [...pointers.values()].find((each) => each !== last);
    const apart = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
    pointers.set(event.pointerId, event);
    dragged += apart(event, last);
    if (other) return zoom(apart(event, other) / (apart(last, other) || 1), onMap(other));
    view.x -= (event.clientX - last.clientX) / scale();
    view.y -= (event.clientY - last.clientY) / scale();
    draw();
  };
  sheet.onpointercancel = (event) => pointers.delete(event.pointerId);
  sheet.onpointerup = (event) => {
    if (!pointers.delete(event.pointerId) || dragged > 6) return;
    const [x, y] = onMap(event);
    const neuron = best(([a, b]) => (Math.hypot(a - x, b - y) < 1.5 ? Math.hypot(a - x, b - y) : Infinity));
    if (neuron !== null) pick(neuron);
  };
  sheet.onwheel = (event) => {
    if (!event.ctrlKey && document.activeElement !== sheet) return;
    event.preventDefault();
    zoom(event.deltaY < 0 ? 1.25 : 0.8, onMap(event));
  };
  sheet.onkeydown = (event) => {
    const way = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
    const factor = { "+": 2, "=": 2, "-": 0.5 }[event.key];
    if (!(way || factor) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    if (factor) return zoom(factor);
    const [x, y] = picked === null ? [view.x, view.y] : middles[picked];
    const next = best(([a, b]) => {
      const [ahead, aside] = [(a - x) * way[0] + (b - y) * way[1], (a - x) * way[1] + (b - y) * way[0]];
      return ahead > 0.01 || picked === null ? Math.abs(ahead) + 2 * Math.abs(aside) : Infinity;
    });
    if (next !== null) pick(next, true);
  };
  part("form").onsubmit = (event) => {
    event.preventDefault();
    const plain = (name) => name.toLowerCase().replace(/[\s()]/g, "");
    const [wanted, names] = [plain(part("input").value), map.names.map(plain)];
    const found = names.includes(wanted) ? names.indexOf(wanted) : names.findIndex((name) => name.includes(wanted));
    if (found >= 0) return pick(found, true);
    part("input").setCustomValidity("No neuron here has that name.");
    part("input").reportValidity();
  };
  part("input").oninput = () => part("input").setCustomValidity("");
  for (const button of root.querySelectorAll("button[data-zoom]")) button.onclick = () => zoom(+button.dataset.zoom);
  menu.onchange = draw;
  new ResizeObserver(draw).observe(sheet);
})();
