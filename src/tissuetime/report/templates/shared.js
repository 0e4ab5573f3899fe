// Users' text only ever enters the page through textContent.
const stored = (box) => JSON.parse(box.querySelector("script").textContent);

function add(parent, tag, text = "") {
  const element = parent.appendChild(document.createElement(tag));
  element.textContent = text;
  return element;
}

function addShape(svg, tag, attributes, text = "") {
  const element = svg.appendChild(document.createElementNS(svg.namespaceURI, tag));
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return element;
}

function addLegend(box, names, colours) {
  names.forEach((name, place) => (add(box, "span", name).style.borderColor = colours[place % colours.length]));
}

function unpacked(text, Kind) {
  const letters = atob(text);
  const bytes = new Uint8Array(letters.length);
  for (let place = 0; place < bytes.length; place++) bytes[place] = letters.charCodeAt(place);
  return new Kind(bytes.buffer);
}

// `points` gives [name, across, down] for each sample, as shares of the picture's width and height.
function nameOnPointing(picture, points) {
  const label = document.querySelector(".pointer");
  picture.onpointerdown = picture.onpointermove = (event) => {
    const box = picture.getBoundingClientRect();
    let nearest = null;
    let radius = 14; // pixels
    for (const [name, across, down] of points()) {
      const distance = Math.hypot(box.left + across * box.width - event.clientX, box.top + down * box.height - event.clientY);
      if (distance < radius) [nearest, radius] = [name, distance];
    }
    label.hidden = nearest === null;
    label.textContent = nearest;
    label.style.left = `${Math.max(0, Math.min(event.clientX + 12, innerWidth - label.offsetWidth - 20))}px`;
    label.style.top = `${event.clientY - 34}px`;
  };
  picture.onpointerleave = (event) => (label.hidden ||= event.pointerType === "mouse");
}

// Inside the app's frame, the report says how tall it is, so that there is one scroll bar.
if (parent !== window) {
  new ResizeObserver(() => parent.postMessage({ height: document.body.scrollHeight }, "*")).observe(document.body);
}
