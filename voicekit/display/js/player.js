// Plays a timeline's tracks, which it asks the kernel for once each.

const KERNEL_PATIENCE_MS = 3000;

class Player {
  constructor(model, { onTime, onChange, onWaiting }) {
    Object.assign(this, { model, onTime, onChange, onWaiting });
    this.tracks = new Map(); // id -> a promise of its AudioBuffer, with the means to keep it
    this.current = null;
  }

  fetch(id) {
    if (!this.tracks.has(id)) {
      const request = {};
      request.buffer = new Promise((resolve) => (request.resolve = resolve));
      this.tracks.set(id, request);
      this.model.send({ track: id });
    }
    return this.tracks.get(id).buffer;
  }

  receive({ track, peak }, buffers) {
    this.tracks.get(track)?.resolve(buffers?.length ? audioBuffer(buffers[0], peak) : null);
  }

  keepOnly(ids) {
    for (const id of this.tracks.keys()) if (!ids.includes(id)) this.tracks.delete(id);
  }

  async play(ids, start, end, gain) {
    // The page has one context and one sound at a time, whichever widget it comes from.
    window.dispatchEvent(new Event("voicekit-sound"));
    const context = (window.voicekitSpeakers ??= new AudioContext({ sampleRate: RATE }));
    const playing = (this.current = { ids, end, sources: [] });
    this.onChange();
    const patience = setTimeout(this.onWaiting, KERNEL_PATIENCE_MS);
    const [buffers] = await Promise.all([
      Promise.all(ids.map((id) => this.fetch(id))),
      context.resume(),
    ]);
    clearTimeout(patience);
    if (this.current !== playing) return;

    const volume = new GainNode(context, { gain });
    volume.connect(context.destination);
    const began = context.currentTime + 0.02;
    for (const buffer of buffers.filter(Boolean)) {
      const source = new AudioBufferSourceNode(context, { buffer });
      source.connect(volume);
      source.start(began, Math.max(start, 0), Math.max(end - start, 0));
      playing.sources.push(source);
    }
    const follow = () => {
      if (this.current !== playing) return;
      const time = start + context.currentTime - began - (context.outputLatency ?? 0);
      this.onTime(clamp(time, start, end));
      if (time >= end) this.stop();
      else requestAnimationFrame(follow);
    };
    follow();
  }

  stop() {
    if (!this.current) return;
    for (const source of this.current.sources) source.stop();
    this.current = null;
    this.onChange();
  }
}
