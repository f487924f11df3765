// Asks Python for the next frame, a period after it asked for the one that has just arrived.
export function render({ model }) {
  let timer, asked = 0;

  function ask() {
    asked = performance.now();
    model.send_msg({ frame: model.frame });
  }

  function wait() {
    clearTimeout(timer);
    timer = setTimeout(ask, asked + model.period - performance.now());
  }

  model.on("frame", wait);
  model.on("remove", () => clearTimeout(timer));
  wait();
}
