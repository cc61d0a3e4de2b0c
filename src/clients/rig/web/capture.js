// The AudioWorklet: it counts the microphone's frames and hands them over in blocks, untouched.
registerProcessor("capture", class extends AudioWorkletProcessor {
  frame = 0;

  constructor({ processorOptions }) {
    super();
    this.samples = new Float32Array(processorOptions.blockFrames);
  }

  process([[input]], [[output]]) {
    const size = this.samples.length;
    if (input) this.samples.set(input, this.frame % size);
    this.frame += output.length;
    if (this.frame % size === 0) {
      this.port.postMessage({ frame: this.frame - size, samples: this.samples }, [this.samples.buffer]);
      this.samples = new Float32Array(size);
    }
    return true;
  }
});
