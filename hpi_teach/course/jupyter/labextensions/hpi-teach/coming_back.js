// Save before the server stops, open where the learner stopped, and show nothing stale as current.

const WIDGET = "application/vnd.jupyter.widget-view+json";
const NOTE = "<p><i>Run the cells down to this one to use the widget again.</i></p>";
const COUNTING = "Counting your progress…";
const PLACE = "hpi_teach_place"; // in a notebook's metadata; jupyter_server_config.py reads it too

export const plugin = {
  id: "hpi-teach:coming-back",
  autoStart: true,
  activate(app) {
    // This signal comes as the command starts, while its dialog still waits for an answer.
    app.commands.commandExecuted.connect((commands, { id }) => {
      if (/^(filemenu|hub):(shutdown|logout|control-panel)$/.test(id)) {
        commands.execute("docmanager:save-all");
      }
    });
    app.shell.currentChanged.connect((_, { newValue }) => newValue?.sessionContext && recount(newValue));
    app.docRegistry.addWidgetExtension("Notebook", {
      createNew(panel, context) {
        const write = context.save.bind(context);
        const save = () => {
          const cell = app.shell.currentWidget === panel && panel.content.activeCell?.model.id;
          if (cell) panel.model.setMetadata(PLACE, { cell, time: Date.now() });
          return write();
        };
        // A save during an autosave would take that for another program's, and ask which to keep.
        let saving = Promise.resolve();
        context.save = () => (saving = saving.then(save, save));
        context.ready.then(() => panel.revealed).then(() => goToPlace(panel));

        // A kernel may be connected before the notebook hears of it, and reconnects on a restart.
        const check = ({ session }) => {
          if (session?.kernel?.connectionStatus !== "connected") return;
          retireWidgets(panel, session.kernel);
          recount(panel);
        };
        panel.sessionContext.kernelChanged.connect(check);
        panel.sessionContext.connectionStatusChanged.connect(check);
      },
    });
  },
};

// The cells above grow as their pictures and formulas are drawn, so hold on until the reader moves.
function goToPlace({ content, model }) {
  const place = content.widgets.findIndex((cell) => cell.model.id === model.getMetadata(PLACE)?.cell);
  if (place < 1) return;
  content.activeCellIndex = place;
  const growth = new ResizeObserver(() => content.activeCell?.node.scrollIntoView({ block: "center" }));
  growth.observe(content.node.querySelector(".jp-WindowedPanel-viewport"));
  for (const kind of ["wheel", "pointerdown", "keydown"]) {
    window.addEventListener(kind, () => growth.disconnect(), { once: true, capture: true });
  }
}

// A table of progress is out of date as soon as the learner has worked in another notebook.
async function recount(panel) {
  await panel.context?.ready;
  const { session, kernelPreference } = panel.sessionContext, kernel = session?.kernel;
  if (kernelPreference.canStart === false) return; // it is open only to be printed
  for (const cell of panel.model?.cells ?? []) {
    if (!cell.outputs?.length || !/\bshow_progress\(\)\s*$/.test(cell.sharedModel.source)) continue;
    cell.outputs.fromJSON([shown({ "text/plain": COUNTING })]);
    if (!kernel) continue;
    const user_expressions = { table: "__import__('hpi_teach').show_progress()" };
    const { content } = await kernel.requestExecute({ code: "", silent: true, user_expressions }).done;
    const data = content.user_expressions?.table?.data;
    const waiting = cell.outputs.length && cell.outputs.get(0).data["text/plain"] === COUNTING;
    if (waiting) cell.outputs.fromJSON(data ? [shown(data)] : []);
  }
}

// Without its kernel a widget shows an error. A picture can stay, but a quiz would record nothing.
async function retireWidgets(panel, kernel) {
  await panel.context.ready;
  const hasWidget = (output) => output.data?.[WIDGET];
  const saved = [...panel.model.cells].flatMap((cell) => cell.outputs?.toJSON() ?? []);
  const { content } = await kernel.requestCommInfo({ target_name: "jupyter.widget" });
  const ids = saved.filter(hasWidget).map((output) => output.data[WIDGET].model_id);
  const dead = new Set(ids.filter((id) => !(id in content.comms)));
  // Earlier releases saved a quiz as a page that unfolds, with the note under it.
  const isQuiz = ({ data }) => !data?.[WIDGET] && /<details>.*<b>Right\.<\/b>/s.test(data?.["text/html"] ?? "");
  for (const cell of panel.model.cells) {
    const outputs = cell.outputs?.toJSON() ?? [];
    const noted = outputs.some((output) => output.data?.["text/html"] === NOTE);
    const kept = outputs.flatMap((output) => {
      if (dead.has(hasWidget(output)?.model_id)) return still(output);
      return noted && isQuiz(output) ? [] : output;
    });
    if (outputs.some((output, place) => output !== kept[place])) cell.outputs.fromJSON(kept);
  }
}

function still({ data, metadata }) {
  const picture = "image/png" in data ? [shown({ "image/png": data["image/png"] }, metadata)] : [];
  return [...picture, shown({ "text/html": NOTE })];
}

function shown(data, metadata = {}) {
  return { output_type: "display_data", data, metadata };
}
