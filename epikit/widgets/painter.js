// A stroke is [width, points], in shares of the picture's width, so that it fits the picture at any size.
function render({ model, el }) {
  const canvas = el.appendChild(document.createElement("canvas"));
  const pen = canvas.getContext("2d");
  const picture = new Image();
  let stroke = null;
  canvas.style.cssText = "max-width: 100%; cursor: crosshair; touch-action: none";

  function draw() {
    Object.assign(canvas, { width: picture.width, height: picture.height });
    pen.drawImage(picture, 0, 0);
    pen.scale(canvas.width, canvas.width);
    Object.assign(pen, { strokeStyle: "#ff00ff99", lineCap: "round", lineJoin: "round" });
    for (const [width, points] of [...model.get("strokes"), ...(stroke ? [stroke] : [])]) {
      pen.lineWidth = width;
      pen.beginPath();
      for (const point of points) pen.lineTo(...point);
      pen.stroke();
    }
  }

  canvas.onpointerdown = (event) => {
    if (event.button !== 0) return;
    canvas.setPointerCapture(event.pointerId);
    const [x, y] = place(event);
    stroke = [model.get("brush") / 100, [[x, y], [x + 1e-5, y]]]; // a line of no length would not show
    draw();
  };
  canvas.onpointermove = (event) => stroke && stroke[1].push(place(event)) && draw();
  canvas.onlostpointercapture = () => {
    const strokes = [...model.get("strokes"), stroke];
    stroke = null;
    model.set("strokes", strokes);
    model.save_changes();
  };
  const place = (event) => [event.offsetX / canvas.clientWidth, event.offsetY / canvas.clientWidth];
  const load = () => (picture.src = model.get("picture"));
  picture.onload = draw;
  model.on("change:strokes", draw);
  model.on("change:picture", load);
  load();
}

export default { render };
