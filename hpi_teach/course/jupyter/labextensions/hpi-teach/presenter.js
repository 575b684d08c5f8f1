// A second window for the speaker: this slide, the next, the notes and a clock.

const PAGE = `<!doctype html><title>Presenter view</title><body class="hpi-presenter">
  <header><output></output><time class="elapsed"></time><time class="clock"></time></header>
  <figure class="now"></figure><figure class="next"></figure><aside></aside>`;

export class Presenter {
  constructor(view, onKey) {
    Object.assign(this, { view, start: Date.now() });
    view.document.write(PAGE);
    view.document.close();
    view.addEventListener("keydown", onKey);
    view.addEventListener("resize", () => this.zoom());
    view.setInterval(() => this.tick(), 1000);
    this.style = view.document.head.appendChild(document.createElement("style"));
    this.tick();
  }

  // `now` and `next` are copies of slides, and `notes` an element.
  show({ count, now, next, notes }) {
    const styles = allStyles();
    if (styles !== this.style.textContent) this.style.textContent = styles;
    this.find("header output").value = count;
    this.find("figure.now").replaceChildren(now);
    this.find("figure.next").replaceChildren(next ?? "The end");
    this.find("aside").replaceChildren(notes);
    this.zoom();
  }

  zoom() {
    for (const copy of this.view.document.querySelectorAll(".hpi-copy")) {
      copy.style.scale = copy.parentNode.clientWidth / copy.offsetWidth;
      copy.parentNode.style.aspectRatio = copy.offsetWidth / copy.offsetHeight;
    }
  }

  tick() {
    this.find(".elapsed").textContent = `${Math.floor((Date.now() - this.start) / 60_000)} min`;
    this.find(".clock").textContent = new Date().toLocaleTimeString([], { timeStyle: "short" });
  }

  find(selector) {
    return this.view.document.querySelector(selector);
  }
}

// By their rules, since the editor and the formulas add rules that are in no file or element.
function allStyles() {
  const rules = (sheet) => [...sheet.cssRules].map((rule) => (rule.styleSheet ? rules(rule.styleSheet) : rule.cssText)).join("\n");
  const own = [...document.styleSheets].filter(({ href }) => !href || href.startsWith(location.origin));
  return [...own, ...document.adoptedStyleSheets].map(rules).join("\n");
}
