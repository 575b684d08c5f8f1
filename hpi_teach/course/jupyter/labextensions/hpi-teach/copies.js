// Copies of slides and their notes, for the presenter view and for printing.

const make = (tag, properties) => Object.assign(document.createElement(tag), properties);

export function copyOf(stage) {
  const clone = stage.cloneNode(true);
  for (const node of clone.querySelectorAll(".jp-Cell:not(.hpi-shown), .jp-cell-toolbar, .hpi-slides-bar")) {
    node.remove();
  }
  const menus = stage.querySelectorAll(".hpi-shown .jp-OutputArea select"); // a clone forgets the choice
  clone.querySelectorAll(".jp-OutputArea select").forEach((menu, place) => (menu.value = menus[place].value));
  clone.classList.remove("hpi-black");
  const copy = make("div", { className: "hpi-copy", inert: true });
  copy.style.cssText = `--hpi-width: ${innerWidth}px; --hpi-height: ${innerHeight}px`;
  copy.append(clone);
  return copy;
}

export async function notesOf(slide, { rendermime }) {
  const renderer = rendermime.createRenderer("text/markdown");
  await renderer.renderModel(rendermime.createModel({ data: { "text/markdown": slide.notes.join("\n\n") } }));
  // Formulas are measured in the page, where the audience must not see them.
  const wings = document.body.appendChild(make("div", { className: "hpi-wings" }));
  wings.appendChild(renderer.node).classList.add("hpi-notes");
  await rendermime.latexTypesetter?.typeset(renderer.node);
  wings.remove();
  return renderer.node;
}

// Put a sheet for each slide in the page's place.
export async function layOut(show, withNotes) {
  await drawn(show.notebook);
  const sheets = [], slides = show.cut();
  for (const [number, slide] of slides.entries()) {
    const sheet = make("section", { className: "hpi-sheet" });
    sheet.dataset.count = `${number + 1} / ${slides.length}`;
    sheet.append(show.copy(slide));
    if (withNotes) sheet.append(await notesOf(slide, show.notebook));
    sheets.push(sheet);
  }
  show.end();
  document.body.classList.add("hpi-sheets");
  document.body.append(...sheets);
}

// JupyterLab draws a notebook's text, formulas and pictures some time after it has opened it.
export async function drawn({ widgets, node, rendermime }) {
  await Promise.all(widgets.map((cell) => cell.ready));
  for (const { renderer, model } of widgets.filter((cell) => cell.model.type === "markdown")) {
    while (!renderer.isAttached) await new Promise(requestAnimationFrame);
    if (renderer.node.hasChildNodes()) continue;
    await renderer.renderModel(rendermime.createModel({ data: { "text/markdown": model.sharedModel.source } }));
  }
  await rendermime.latexTypesetter?.typeset(node);
  await Promise.allSettled([...node.querySelectorAll("img")].map((picture) => picture.decode()));
  await document.fonts.ready;
}
