// The browser's microphone, as blocks of 16-bit samples at the sound card's own rate.

const REFUSALS = {
  NotAllowedError:
    "The microphone was refused. Allow it for this page (the icon beside the address) and in" +
    " your system's privacy settings, then try again.",
  NotFoundError: "No microphone was found. Plug one in and try again.",
  NotReadableError: "The microphone could not be opened. Another program may be using it.",
};
const INSECURE =
  "Browsers offer the microphone only on https:// pages and on localhost, and this page is neither.";

// Input 0 is the microphone and input 1 is what we play, so the two are in step to the sample.
const TAP = `registerProcessor("tap", class extends AudioWorkletProcessor {
  constructor({ processorOptions }) {
    super();
    this.blocks = [0, 1].map(() => new Int16Array(processorOptions.size));
    this.filled = 0;
  }
  process(inputs) {
    this.blocks.forEach((block, input) => {
      for (let i = 0; i < 128; i++) {
        block[this.filled + i] = Math.max(-1, Math.min(1, inputs[input][0]?.[i] ?? 0)) * 32767;
      }
    });
    this.filled = (this.filled + 128) % this.blocks[0].length;
    if (!this.filled) this.port.postMessage(this.blocks);
    return true;
  }
});`;

class Microphone {
  /** Calls onBlock(heard, played) every `blockS` seconds, and onLost() if the device or the kernel goes. */
  static async open({ model, echoCancellation, blockS, meter, onBlock, onLost }) {
    window.dispatchEvent(new Event("voicekit-sound"));
    const microphone = Object.assign(new Microphone(), { onLost, heard: 0 });
    const context = (microphone.context = new AudioContext({ latencyHint: "interactive" }));
    // Closed here first, so that nothing that goes wrong in a widget can leave it open.
    const lose = () => {
      microphone.close();
      onLost();
    };
    microphone.stopWatching = watchKernel(model, lose);
    try {
      if (!navigator.mediaDevices) throw new Error(INSECURE);
      const url = URL.createObjectURL(new Blob([TAP], { type: "text/javascript" }));
      await context.audioWorklet.addModule(url);
      URL.revokeObjectURL(url);
      const size = 128 * Math.round((blockS * context.sampleRate) / 128);
      microphone.tap = new AudioWorkletNode(context, "tap", {
        numberOfInputs: 2,
        channelCount: 1,
        channelCountMode: "explicit",
        processorOptions: { size },
      });
      await microphone.connect(echoCancellation);
      // The browser may have waited long for permission.
      if (microphone.closed || !meter.isConnected) throw new Error(KERNEL_GONE);
    } catch (error) {
      microphone.close();
      throw error;
    }
    microphone.tap.connect(context.destination); // silent, but some browsers run no loose node
    microphone.tap.port.onmessage = ({ data: [heard, played] }) => {
      microphone.heard += heard.length;
      meter.value = Math.sqrt(heard.reduce((peak, value) => Math.max(peak, value), 0) / 32767);
      try {
        onBlock(heard, played);
      } catch {
        lose();
      }
    };
    return microphone;
  }

  /** Opens the device afresh: browsers don't switch echo cancellation on one that is open. */
  async connect(echoCancellation) {
    this.release();
    // Automatic gain and noise suppression would change what the detector hears.
    const audio = { echoCancellation, autoGainControl: false, noiseSuppression: false };
    const stream = await navigator.mediaDevices.getUserMedia({ audio });
    this.release();
    [this.track] = stream.getAudioTracks();
    if (this.closed) return this.release();
    this.track.onended = this.onLost;
    this.source = new MediaStreamAudioSourceNode(this.context, { mediaStream: stream });
    this.source.connect(this.tap, 0, 0);
  }

  get seconds() {
    return this.heard / this.context.sampleRate;
  }

  release() {
    this.source?.disconnect();
    this.track?.stop();
  }

  close() {
    if (this.closed) return;
    this.closed = true;
    this.release();
    this.stopWatching();
    if (this.tap) this.tap.port.onmessage = null;
    this.context.close();
  }
}

/** Sends a widget's last message, which a kernel that has gone can't take. */
function sayLast(model, message, status) {
  try {
    model.send(message);
  } catch {
    report(status, KERNEL_GONE, true);
  }
}

const refusal = (error) => REFUSALS[error.name] ?? error.message;

function report(status, text, problem = false) {
  status.textContent = text;
  status.classList.toggle("vk-problem", problem);
}
