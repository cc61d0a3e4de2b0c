// The AudioWorklet: it counts the microphone's frames and hands them over in blocks, untouched.
//
// When the microphone is late, a browser inserts whole quanta of zeros, which would move all later sound. They are left
// out. A microphone's own silence is told from them by beginning or ending within a quantum, or by being long.
const longestPaddingS = 0.25; // The room reports a longer silence as a gap.
const edgeFrames = 4; // In a quiet room a single sample is often zero.

const hasSound = (samples) => samples.some((sample) => sample !== 0);

registerProcessor("capture", class extends AudioWorkletProcessor {
  frame = 0;
  endedInSound = false; // Of the last quantum that was counted.
  doubtedFrames = 0; // The zeros since then.

  constructor({ processorOptions }) {
    super();
    this.samples = new Float32Array(processorOptions.blockFrames);
  }

  process([[input]], [[silence]]) {
    const quantum = input ?? silence;
    if (this.endedInSound && !hasSound(quantum) && this.doubtedFrames < longestPaddingS * sampleRate) {
      this.doubtedFrames += quantum.length;
      return true;
    }
    if (hasSound(quantum.subarray(0, edgeFrames))) this.doubtedFrames = 0;
    for (; this.doubtedFrames > 0; this.doubtedFrames -= silence.length) this.count(silence);
    this.count(quantum);
    this.endedInSound = hasSound(quantum.subarray(-edgeFrames));
    return true;
  }

  count(quantum) {
    const size = this.samples.length;
    this.samples.set(quantum, this.frame % size);
    this.frame += quantum.length;
    if (this.frame % size > 0) return;
    this.port.postMessage({ frame: this.frame - size, samples: this.samples }, [this.samples.buffer]);
    this.samples = new Float32Array(size);
  }
});
