// Show a notebook as slides, in place, so that its cells and widgets stay live.
// This file chooses each slide's cells and slides.css hides the rest. docs/teaching.md has the rules.

import { copyOf, layOut, notesOf } from "./copies.js";
import { Presenter } from "./presenter.js";

// The stage is laid out in JupyterLab's own 13 px type, then enlarged: to 24 px at 1280 x 720.
const STAGE = { width: 690, height: 388 };
const PICTURE = 0.78; // the least zoom of a picture: its 12 pt labels then match that type
const STEPS = { PageDown: 1, ArrowRight: 1, ArrowDown: 1, " ": 1, End: Infinity,
                PageUp: -1, ArrowLeft: -1, ArrowUp: -1, Home: -Infinity };
const TYPING = ".cm-content, textarea, input[type=text], input[type=number], [contenteditable=true]";

export const plugin = {
  id: "hpi-teach:slides",
  autoStart: true,
  activate(app) {
    const href = new URL("slides.css", import.meta.url);
    document.head.append(Object.assign(document.createElement("link"), { rel: "stylesheet", href }));
    app.commands.addCommand("hpi-teach:slides", {
      label: "Slides",
      caption: "Show this notebook as slides, from the selected cell",
      execute: () => void new Show(app.shell.currentWidget.content, app.commands),
    });
    // For `hpi-teach slides`, which prints the page that this leaves.
    app.commands.addCommand("hpi-teach:lay-out-slides", {
      execute: ({ notebook, notes }) => layOut(new Show(notebook, app.commands), notes),
    });
  },
};

class Show {
  constructor(notebook, commands) {
    Object.assign(this, { notebook, commands, stage: notebook.node, ended: new AbortController() });
    this.page = this.stage.querySelector(".jp-WindowedPanel-viewport");
    this.bar = Object.assign(document.createElement("nav"), { className: "hpi-slides-bar" });
    this.bar.innerHTML = `<button title="Previous slide">‹</button><output></output>
      <button title="Next slide">›</button><button title="Presenter view (P)">P</button><button
      title="Leave the slides">×</button>`;
    const [back, forward, present, leave] = this.bar.querySelectorAll("button");
    present.onclick = () => this.present();
    back.onclick = () => this.turn(-1);
    forward.onclick = () => this.turn(1);
    leave.onclick = () => this.end();
    this.stage.append(this.bar);
    this.stage.classList.add("hpi-slides");

    const options = { capture: true, signal: this.ended.signal };
    window.addEventListener("keydown", (event) => this.press(event), options);
    window.addEventListener("resize", () => (this.forget(), this.fit()), options);
    notebook.model.contentChanged.connect(this.forget, this);
    // In full screen the browser keeps Esc for itself. It also leaves full screen to open a window.
    const left = () => document.fullscreenElement || this.presenting || this.end();
    window.addEventListener("fullscreenchange", left, options);
    window.addEventListener("pagehide", () => this.presenter?.view.close(), options);
    this.outputs = new ResizeObserver(() => requestAnimationFrame(() => this.fit()));
    this.outputs.observe(this.page);
    fillScreen();
    this.place = notebook.activeCellIndex;
    this.turn(0);
  }

  end() {
    this.ended.abort();
    this.presenter?.view.close();
    this.notebook.model.contentChanged.disconnect(this.forget, this);
    this.outputs.disconnect();
    this.bar.remove();
    this.stage.classList.remove("hpi-slides", "hpi-black");
    if (document.fullscreenElement) document.exitFullscreen();
    this.notebook.activeCellIndex = this.place;
    this.notebook.activeCell.node.scrollIntoView();
    this.notebook.activate();
  }

  press(event) {
    const { key, target } = event;
    if (target.closest(".jp-Dialog") || event.ctrlKey || event.metaKey || event.altKey) return;
    const typing = target.closest(TYPING) && !key.startsWith("Page");
    if (typing && key === "Enter" && event.shiftKey) this.commands.execute("notebook:run-cell");
    else if (typing) return;
    else if (key === "Escape") this.end();
    else if (["b", "B", "."].includes(key)) this.stage.classList.toggle("hpi-black");
    else if (this.stage.matches(".hpi-black")) this.stage.classList.remove("hpi-black");
    else if (["p", "P"].includes(key)) this.present();
    else if (["f", "F"].includes(key)) fillScreen();
    else if (key in STEPS) this.turn(key === " " && event.shiftKey ? -1 : STEPS[key]);
    // No other key reaches JupyterLab: "a" would add a cell, and a clicker's F5 would reload.
    event.stopImmediatePropagation();
    if (!["Tab", "F11"].includes(key) && (typing || key !== "Enter")) event.preventDefault();
  }

  turn(step) {
    if (this.stage.contains(document.activeElement)) document.activeElement.blur();
    const slides = (this.slides ??= this.cut());
    if (!slides.length) return this.end();
    const now = Math.max(0, slides.findLastIndex((slide) => slide.place <= this.place));
    const number = Math.min(Math.max(now + step, 0), slides.length - 1);
    this.place = slides[number].place;
    const count = `${number + 1} / ${slides.length}`;
    this.bar.querySelector("output").value = count;
    if (this.presenting) {
      const [now, next] = slides.slice(number, number + 2).map((slide) => this.copy(slide));
      const { place } = this;
      notesOf(slides[number], this.notebook).then((notes) => {
        if (place === this.place) this.presenter.show({ count, now, next, notes });
      });
    }
    this.display(slides[number]);
    this.fit();
  }

  get presenting() {
    return this.presenter?.view.closed === false;
  }

  present() {
    if (this.presenting) return this.presenter.view.focus();
    const view = window.open("", "", "popup,width=1100,height=700");
    if (!view) return; // the browser says that it has blocked the window
    this.presenter = new Presenter(view, (event) => this.press(event));
    this.turn(0);
  }

  // A slide as it looks, to put elsewhere.
  copy(slide) {
    this.display(slide);
    this.fit();
    return copyOf(this.stage);
  }

  // Running a cell changes what fits, so the next turn cuts the slides anew.
  forget() {
    this.slides = null;
  }

  cut() {
    this.resize(1, PICTURE);
    const slides = [];
    let title = "", fresh = true, inExercise = false, notes = [];
    // The notes of a cell that is not shown go with its section: before it, or else after it.
    const keepNotes = () => fresh || slides.at(-1).notes.push(...notes.splice(0));
    this.notebook.widgets.forEach((cell, place) => {
      const kind = cell.model.getMetadata("slideshow")?.slide_type;
      const own = kind === "notes" ? cell.model.sharedModel.source : cell.model.getMetadata("notes");
      if (own) notes.push([own].flat().join(""));
      if (kind === "skip" || kind === "notes") return keepNotes();
      const { heading, exercise, shown } = markUp(cell);
      title = heading ?? title;
      fresh ||= Boolean(heading || exercise || kind === "slide" || kind === "subslide");
      if (!shown) return keepNotes();
      const last = slides.at(-1);
      if (!fresh && (inExercise || this.fits({ title, cells: [...last.cells, cell] }))) {
        last.cells.push(cell);
      } else {
        slides.push({ place, title, cells: [cell], notes: [] });
      }
      slides.at(-1).notes.push(...notes.splice(0));
      fresh = inExercise && !exercise; // the blank ends an exercise's slide
      inExercise = exercise;
    });
    slides.at(-1)?.notes.push(...notes);
    return slides;
  }

  fits(slide) {
    this.display(slide);
    return this.spare() >= 0;
  }

  display({ title, cells }) {
    this.page.dataset.title = title;
    for (const cell of this.notebook.widgets) cell.toggleClass("hpi-shown", cells.includes(cell));
  }

  // Pictures take the room that is left. Only a slide that is still too big gets smaller type.
  fit() {
    this.notebook.widgets.filter((cell) => cell.hasClass("hpi-shown")).forEach(markOutputs);
    const pictures = [...this.page.querySelectorAll(".hpi-shown .jp-OutputArea img")];
    const boxes = [...this.page.querySelectorAll(".hpi-shown :is(.jp-OutputArea-output, .jp-RenderedMarkdown)")];
    for (let size = 1; size > 0.4; size -= 0.05) {
      this.resize(size, PICTURE);
      if (this.spare() >= 0 && boxes.every((box) => box.scrollWidth <= box.clientWidth)) {
        const height = PICTURE * pictures.reduce((sum, picture) => sum + picture.offsetHeight, 0);
        return this.resize(size, PICTURE * (1 + Math.max(this.spare() - 2, 0) / (height || 1)));
      }
    }
  }

  resize(size, picture) {
    const scale = size * Math.min(innerWidth / STAGE.width, innerHeight / STAGE.height);
    this.stage.style.setProperty("--hpi-scale", scale);
    this.stage.style.setProperty("--hpi-picture", picture);
  }

  spare() {
    return this.stage.clientHeight - this.page.offsetHeight;
  }
}

function fillScreen() {
  document.documentElement.requestFullscreen?.().catch(() => {}); // a window will do
}

// A slide shows one line of an error, and nothing for an exercise that has not been tried.
function markOutputs({ outputArea }) {
  outputArea?.widgets.forEach(({ node }, place) => {
    const output = outputArea.model.get(place);
    if (output?.type === "error") {
      const { ename, evalue } = output.toJSON();
      node.dataset.error = [ename, evalue.split("\n")[0]].filter(Boolean).join(": ");
    }
    node.classList.toggle("hpi-untried", /^Not attempted\./.test(output?.data["text/plain"] ?? ""));
  });
}

// Mark what a slide shows of a Markdown cell, and say what kind of cell it is.
function markUp(cell) {
  if (cell.model.type !== "markdown") {
    markOutputs(cell);
    return { shown: cell.model.type === "code" && cell.model.sharedModel.source.trim() !== "" };
  }
  cell.rendered = true;
  const find = (selector) => cell.node.querySelector(`.jp-RenderedMarkdown ${selector}`);
  for (const bold of cell.node.querySelectorAll("p > strong")) {
    if (/^Exercise\b/.test(bold.textContent)) bold.parentNode.classList.add("hpi-exercise");
    else if (/ .*[.?!]["”)]?$/s.test(bold.textContent)) bold.classList.add("hpi-point");
  }
  const heading = find(":is(h1, h2, h3)");
  return {
    heading: heading?.textContent.replaceAll("¶", ""),
    exercise: Boolean(find(".hpi-exercise")),
    shown: Boolean(find(":is(.hpi-exercise, .hpi-point, [display=true], img, ul, table)")),
  };
}
