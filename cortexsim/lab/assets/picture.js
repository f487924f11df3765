// Shows model.html. A frame waits unseen until its images are ready, or the map would flicker.
export function render({ model, el }) {
  let newest = 0, shown = 0;

  async function show() {
    const frame = document.createElement("div");
    const number = ++newest;
    frame.className = "frame";
    frame.innerHTML = model.html;
    await Promise.allSettled([...frame.querySelectorAll("img")].map((image) => image.decode()));
    if (number > shown) {
      shown = number;
      el.replaceChildren(frame);
    }
  }

  // Not "click": the frame under the pointer is often replaced before the button comes up.
  el.addEventListener("pointerdown", (event) => {
    const svg = event.target.closest("svg.clickable");
    if (svg && event.button === 0) {
      const toPicture = svg.getScreenCTM().inverse();
      const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(toPicture);
      model.send_msg({ x, y });
    }
  });
  model.on("html", show);
  show();
}
