// Save before the server stops, and replace the widgets of a kernel that has gone.

const WIDGET = "application/vnd.jupyter.widget-view+json";
const NOTE = "<p><i>Run the cells down to this one to use the widget again.</i></p>";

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
    app.docRegistry.addWidgetExtension("Notebook", {
      createNew(panel, context) {
        // A save during an autosave would take that for another program's, and ask which to keep.
        const save = context.save.bind(context);
        let saving = Promise.resolve();
        context.save = () => (saving = saving.then(save, save));

        // A kernel may be connected before the notebook hears of it, and reconnects on a restart.
        const check = ({ session }) => {
          if (session?.kernel?.connectionStatus === "connected") retireWidgets(panel, session.kernel);
        };
        panel.sessionContext.kernelChanged.connect(check);
        panel.sessionContext.connectionStatusChanged.connect(check);
      },
    });
  },
};

// Without its kernel a widget shows an error. Its output also holds a still picture or page.
async function retireWidgets(panel, kernel) {
  await panel.context.ready;
  const hasWidget = (output) => output.data?.[WIDGET];
  const saved = [...panel.model.cells].flatMap((cell) => cell.outputs?.toJSON() ?? []);
  const { content } = await kernel.requestCommInfo({ target_name: "jupyter.widget" });
  const ids = saved.filter(hasWidget).map((output) => output.data[WIDGET].model_id);
  const dead = new Set(ids.filter((id) => !(id in content.comms)));
  const isDead = (output) => dead.has(hasWidget(output)?.model_id);
  for (const cell of panel.model.cells) {
    const outputs = cell.outputs?.toJSON() ?? [];
    if (outputs.some(isDead)) {
      cell.outputs.fromJSON(outputs.flatMap((output) => (isDead(output) ? still(output) : output)));
    }
  }
}

function still({ data, metadata }) {
  const shown = (data) => ({ output_type: "display_data", data, metadata });
  const kind = ["text/html", "image/png"].find((kind) => kind in data);
  return kind ? [shown({ [kind]: data[kind] }), shown({ "text/html": NOTE })] : [];
}
