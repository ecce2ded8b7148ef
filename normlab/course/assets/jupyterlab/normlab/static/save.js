// A JupyterLab extension that saves a document once its source is unchanged for one poll interval.
// JupyterLab's own autosave waits ten times as long as its last save took, whatever its setting.
{
  const POLL_INTERVAL = 400; // milliseconds

  const getSource = ({ model: { sharedModel } }) =>
    JSON.stringify(sharedModel.cells?.map((cell) => cell.getSource()) ?? sharedModel.getSource());

  // With concurrent saves, such as an autosave and Ctrl-S, one would report that the file changed on disk.
  function queueSaves(context) {
    const save = context.save.bind(context);
    let lastSave = Promise.resolve();
    context.save = () => (lastSave = lastSave.then(save, save));
  }

  async function runAutosave(app) {
    const saved = new WeakMap(), polled = new WeakMap();
    for (;;) {
      for (const { context } of app.shell.widgets("main")) {
        if (!context?.isReady || !context.canSave) continue;
        const text = getSource(context);
        if (!saved.has(context)) {
          saved.set(context, text); // so opening a lesson does not change it
          queueSaves(context);
        }
        if (text === polled.get(context) && text !== saved.get(context)) {
          saved.set(context, text);
          await context.save().catch(() => {}); // JupyterLab reports the error itself
        }
        polled.set(context, text);
      }
      await new Promise((resolve) => setTimeout(resolve, POLL_INTERVAL));
    }
  }

  // The interface of a prebuilt JupyterLab extension.
  const plugin = { id: "normlab:save", autoStart: true, activate: (app) => void runAutosave(app) };
  (window._JUPYTERLAB ??= {}).normlab = { init() {}, get: async () => () => plugin };
}
