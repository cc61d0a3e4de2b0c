import { Link } from "./link.js?token=TOKEN";
import { readMicrophone } from "./microphone.js?token=TOKEN";
import { call, picture, sound } from "./packets.js?token=TOKEN";

/** Pictures are large, and must not hold up the sound. */
const pictureBacklogMs = 150;
/** The audio clock may fall behind the page's by this share. */
const slowest = 300e-6;
/** When blocks come this late for this long, it is no backlog: the count has stood still, as during a call. */
const longestLagS = 1;

/** One unbroken run of the microphone, and of the camera with it. Its clock is the count of its frames. */
export class Sender {
  #stream;
  #microphone;
  #link;
  #listener = null;
  #callKey = null;
  #zeroS = Infinity; // The page's time at frame 0, going by the blocks that came soonest.
  #lagsSinceS = null;
  #latencyS = 0;
  #stopped = false;
  #onBreak;

  /** `events` has onLevel(db), onReply(reply, transport) and onBreak(). `camera` is null, or what to ask of it. */
  async start(name, camera, preview, events) {
    const raw = { echoCancellation: false, noiseSuppression: false, autoGainControl: false, voiceIsolation: false };
    this.#stream = await navigator.mediaDevices.getUserMedia({ audio: raw, video: camera ?? false });
    if (this.#stopped) return this.stop();
    this.#link = new Link(
      () => ({ name, words: `by ${this.#link.transport}`, sentS: performance.now() / 1000 - this.#zeroS }),
      (reply) => {
        this.#callKey = reply?.calling ? reply.key : null;
        events.onReply(reply, this.#link.transport);
      });
    this.#onBreak = () => this.#stopped || events.onBreak();
    const [track] = this.#stream.getAudioTracks();
    this.#microphone = await readMicrophone(
      track,
      (block) => this.#stopped || events.onLevel(this.#sendSound(block, track.muted)),
      this.#onBreak);
    if (this.#stopped) return this.stop();
    this.#latencyS = (track.getSettings().latency ?? 0) + this.#microphone.latencyS;
    if (camera) await this.#sendPictures(preview);
  }

  stop() {
    this.#stopped = true;
    this.#stream?.getTracks().forEach((track) => track.stop());
    this.#microphone?.close();
    this.#link?.close();
    this.#listener?.terminate();
  }

  /** Returns the block's peak in dB. */
  #sendSound({ frame, samples, rate }, muted) {
    const nowS = performance.now() / 1000;
    const zeroS = nowS - (frame + samples.length) / rate;
    this.#lagsSinceS = zeroS - this.#zeroS > longestLagS ? (this.#lagsSinceS ?? nowS) : null;
    if (nowS - (this.#lagsSinceS ?? nowS) > longestLagS) return this.#onBreak();
    this.#zeroS = Math.min(zeroS, this.#zeroS + (slowest * samples.length) / rate);
    this.#link.send(sound({ frame, capturedS: frame / rate - this.#latencyS, rate, muted, samples }));
    if (this.#callKey !== null) {
      this.#listener ??= Object.assign(new Worker("listener.js?token=TOKEN", { type: "module" }), {
        onmessage: ({ data }) => this.#link.send(call(data)),
      });
      this.#listener.postMessage({ frame, samples, rate, key: this.#callKey });
    }
    return 20 * Math.log10(samples.reduce((peak, sample) => Math.max(peak, Math.abs(sample)), 1e-6));
  }

  async #sendPictures(video) {
    video.srcObject = this.#stream;
    await video.play();
    const canvas = document.createElement("canvas");
    let busy = false;
    const onFrame = async (nowMs, { captureTime }) => {
      if (this.#stopped) return;
      video.requestVideoFrameCallback(onFrame);
      if (busy || this.#zeroS === Infinity || this.#link.backlogMs > pictureBacklogMs) return;
      busy = true;
      const capturedS = (captureTime ?? nowMs) / 1000 - this.#zeroS;
      const { videoWidth: width, videoHeight: height } = video;
      Object.assign(canvas, { width, height }).getContext("2d").drawImage(video, 0, 0);
      const blob = await new Promise((done) => canvas.toBlob(done, "image/jpeg", 0.8));
      const jpeg = blob && new Uint8Array(await blob.arrayBuffer());
      if (jpeg) this.#link.send(picture({ deviceS: capturedS + this.#latencyS, capturedS, width, height, jpeg }));
      busy = false;
    };
    video.requestVideoFrameCallback(onFrame);
  }
}
