// Two ways to read a microphone's first channel, since a mix of a phone's two would colour the sound.
// Each calls onBlock({ frame, samples, rate }), calls onBreak() if its count stops, and gives { latencyS, close }.
const blockFrames = 1024;

/**
 * Chromium can hand over the device's own blocks. Its way into an AudioWorklet drops samples unannounced
 * whenever it is busy, or the loudspeaker has another clock.
 */
function readDirectly(track, onBlock, onBreak) {
  const reader = new MediaStreamTrackProcessor({ track, maxBufferSize: 500 }).readable.getReader();
  (async () => {
    let [frame, rate, samples] = [0, null, new Float32Array(blockFrames)];
    for (let data; (data = (await reader.read()).value); data.close()) {
      if ((rate ??= data.sampleRate) !== data.sampleRate) break;
      for (let frameOffset = 0; frameOffset < data.numberOfFrames; ) {
        const at = frame % blockFrames;
        const frameCount = Math.min(data.numberOfFrames - frameOffset, blockFrames - at);
        data.copyTo(samples.subarray(at), { planeIndex: 0, format: "f32-planar", frameOffset, frameCount });
        frameOffset += frameCount;
        frame += frameCount;
        if (frame % blockFrames > 0) continue;
        onBlock({ frame: frame - blockFrames, samples, rate });
        samples = new Float32Array(blockFrames);
      }
    }
    onBreak();
  })();
  return { latencyS: 0, close: () => reader.cancel() };
}

async function readThroughWorklet(track, onBlock, onBreak) {
  const context = new AudioContext({ sampleRate: track.getSettings().sampleRate, latencyHint: "playback" });
  await context.audioWorklet.addModule("capture.js?token=TOKEN");
  await context.resume();
  const first = { channelCount: 1, channelCountMode: "explicit", channelInterpretation: "discrete" };
  const capture = new AudioWorkletNode(context, "capture", { ...first, processorOptions: { blockFrames } });
  capture.port.onmessage = ({ data }) => onBlock({ ...data, rate: context.sampleRate });
  const source = context.createMediaStreamSource(new MediaStream([track]));
  source.connect(capture).connect(context.destination); // It plays silence, which keeps it running.
  track.onended = onBreak;
  context.onstatechange = () => context.state === "running" || onBreak();
  return {
    latencyS: context.baseLatency ?? 0,
    close() {
      source.disconnect();
      context.close();
    },
  };
}

export const readMicrophone = globalThis.MediaStreamTrackProcessor ? readDirectly : readThroughWorklet;
