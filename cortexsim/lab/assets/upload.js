// A button that sends the chosen files to Python, unless they are too large to send.
function read(file) {
  return new Promise((resolve) => {
    const reader = new FileReader();
    // A file that cannot be read arrives empty, and Python says so.
    reader.onloadend = () => resolve([file.name, reader.result?.split("base64,")[1] ?? ""]);
    reader.readAsDataURL(file);
  });
}

export function render({ model, el }) {
  const button = document.createElement("button");
  const input = document.createElement("input");
  Object.assign(button, { textContent: model.text, className: "bk-btn", onclick: () => input.click() });
  Object.assign(input, { type: "file", multiple: model.multiple, hidden: true });
  input.onchange = async () => {
    const files = [...input.files];
    const size = files.reduce((sum, file) => sum + file.size, 0);
    if (size > model.limit) model.send_msg({ size });
    else if (files.length) model.send_msg({ files: await Promise.all(files.map(read)) });
    input.value = ""; // So that a file can be mended and chosen again.
  };
  el.append(button, input);
}
