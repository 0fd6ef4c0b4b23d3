// What the timeline, the recorder and the live agent all use.

const RATE = 16000;

/** An element with properties and children. Strings become text, never markup. */
function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function button(text, title, onclick) {
  return make("button", { type: "button", title, onclick }, text);
}

function statusLine(text) {
  return make("div", { className: "vk-status", role: "status" }, text);
}

/** Save, run the cell and the like. AltGr, which types brackets on many keyboards, is Ctrl+Alt. */
const isForJupyter = ({ key, ctrlKey, altKey, metaKey, shiftKey }) =>
  metaKey || (ctrlKey && !altKey) || (shiftKey && key === "Enter");

/** A widget's outer element. Plain keys stay inside it: to JupyterLab, "d d" deletes the cell. */
function panel(className, ...children) {
  const element = make("div", { className: `vk ${className} mathjax_ignore` }, ...children);
  element.addEventListener("keydown", (event) => isForJupyter(event) || event.stopPropagation());
  return element;
}

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** A received buffer as a typed array. It is copied, because it may start at an odd address. */
function typed(Type, view) {
  return new Type(view.buffer.slice(view.byteOffset, view.byteOffset + view.byteLength));
}

function audioBuffer(pcmView, peak = 1) {
  const pcm = typed(Int16Array, pcmView);
  const buffer = new AudioBuffer({ length: pcm.length || 1, sampleRate: RATE });
  const samples = buffer.getChannelData(0);
  for (let i = 0; i < pcm.length; i++) samples[i] = (pcm[i] / 32767) * peak;
  return buffer;
}
