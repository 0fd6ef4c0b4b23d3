// Sits above each cell's widget, unseen. Without a kernel it says so, and switches the widget off.

export default {
  render({ model, el }) {
    el.hidden = true;
    return watchKernel(model, () => {
      const status = statusLine(KERNEL_GONE);
      status.classList.add("vk-problem");
      el.replaceChildren(panel("vk-notice", status));
      el.hidden = false;
      const widget = el.nextElementSibling;
      if (widget) Object.assign(widget, { inert: true }).style.opacity = 0.4;
    });
  },
};
