// Makes `old` look like `fresh` by changing only what differs, so that focus, scrolling, open
// menus and half-typed text all survive a new frame.
function patch(old, fresh) {
  const wanted = [...fresh.childNodes];
  wanted.forEach((node, k) => {
    const present = old.childNodes[k];
    if (!present) old.append(node);
    else if (present.nodeName !== node.nodeName) present.replaceWith(node);
    else if (node instanceof Element) patchElement(present, node);
    else if (present.nodeValue !== node.nodeValue) present.nodeValue = node.nodeValue;
  });
  while (old.childNodes.length > wanted.length) old.lastChild.remove();
}

function patchElement(old, fresh) {
  if (old.dataset.key !== fresh.dataset.key) return old.replaceWith(fresh);
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  patch(old, fresh);
}

// Sets the menus and sliders to what Python last said, which also takes back a refused choice.
function syncControls(root) {
  for (const control of root.querySelectorAll("[data-value]:not(:active)")) {
    control.value = control.dataset.value;
  }
}
