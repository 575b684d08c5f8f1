// JupyterLab's shortcuts would take the keys from a quiz or a menu: "r" would make the cell raw.

export const plugin = {
  id: "hpi-teach:widget-keys",
  autoStart: true,
  activate() {
    document.body.addEventListener("keydown", (event) => {
      const runs = event.key === "Enter" && event.shiftKey;
      const command = runs || event.ctrlKey || event.metaKey || event.altKey || event.key === "Escape";
      if (!command && event.target.closest(".jupyter-widgets")) event.stopPropagation();
    });
  },
};
