// Sends Python one request at a time, and shows each answer. Since the page asks for every frame,
// frames never pile up, and learning stops when the page is gone.
const FRAME_MS = 80, BUSY_MS = 400, SILENT_MS = 15000;
// Of the requests that a drag makes, only the latest matters.
const DRAGGED = ["alpha", "probe"];

function mount(root, send) {
  const [page, notice] = ["div", "p"].map((tag) => document.createElement(tag));
  notice.className = "notice";
  notice.setAttribute("role", "alert");
  root.replaceChildren(notice, page);
  const queue = [];
  let asked = null, askedAt = 0, timers = [];

  function after(milliseconds, act) {
    timers.push(setTimeout(act, milliseconds));
  }

  function stopTimers() {
    timers.forEach(clearTimeout);
    timers = [];
  }

  function ask(request, busy) {
    const last = queue.at(-1)?.request;
    if (last?.action === request.action && DRAGGED.includes(last.action)) Object.assign(last, request);
    else queue.push({ request, busy });
    if (busy) notice.textContent = busy;
    if (!asked) askNext();
  }

  function askNext() {
    const { request, busy = "Working…" } = queue.shift();
    stopTimers();
    [asked, askedAt] = [request.action, performance.now()];
    if (asked !== "tick") after(BUSY_MS, () => (notice.textContent = busy));
    after(SILENT_MS, () => (notice.textContent = `${busy} Python has not answered for a while. It may be busy, or have stopped.`));
    send(request);
  }

  function receive({ html, moving, download }) {
    stopTimers();
    const frame = document.createElement("template");
    frame.innerHTML = html;
    patch(page, frame.content);
    if (asked !== "tick") {
      if (queue.length === 0) syncControls(page);
      for (const viewport of page.querySelectorAll(".viewport")) reveal(viewport, asked === "click");
    }
    if (download) save(download);
    notice.textContent = queue.find(({ busy }) => busy)?.busy ?? "";
    asked = null;
    if (queue.length) askNext();
    else if (moving) after(askedAt + FRAME_MS - performance.now(), () => ask({ action: "tick" }));
  }

  function end(why) {
    stopTimers();
    asked = "nothing more";
    page.inert = true;
    notice.classList.add("ended");
    notice.textContent = why;
  }

  listen(page, ask);
  return { ask, receive, end };
}

// Scrolls a zoomed map to the neuron in hand, if that or the zoom has changed.
function reveal(viewport, isUnderPointer) {
  const isKnown = viewport.revealed === viewport.dataset.aim;
  viewport.revealed = viewport.dataset.aim;
  if (isKnown || isUnderPointer) return;
  const [box, cursor] = [viewport, viewport.querySelector(".cursor")].map((part) => part.getBoundingClientRect());
  viewport.scrollBy(
    cursor.x + cursor.width / 2 - box.x - box.width / 2,
    cursor.y + cursor.height / 2 - box.y - box.height / 2,
  );
}

function save(base64) {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  const href = URL.createObjectURL(new Blob([bytes], { type: "application/zip" }));
  Object.assign(document.createElement("a"), { href, download: "cortexsim-lab.zip" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}
