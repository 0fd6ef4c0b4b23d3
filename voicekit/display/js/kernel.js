// Noticing that the kernel behind a widget has gone: restarted, shut down or replaced.

const KERNEL_GONE = "The kernel has restarted or stopped. Run this cell again.";

/** Calls `onGone` when that happens. Gives a function that stops watching. */
function watchKernel(model, onGone) {
  const kernel = model.widget_manager?.kernel;
  const onStatus = (_, status) => ["restarting", "autorestarting", "dead"].includes(status) && onGone();
  model.on("comm_live_update", onGone);
  kernel?.statusChanged?.connect(onStatus);
  kernel?.disposed?.connect(onGone);
  return () => {
    model.off("comm_live_update", onGone);
    kernel?.statusChanged?.disconnect(onStatus);
    kernel?.disposed?.disconnect(onGone);
  };
}
