// The AudioWorklet: it counts the microphone's frames and hands them over in blocks, untouched.
const blockFrames = 1024;

registerProcessor("capture", class extends AudioWorkletProcessor {
  samples = new Float32Array(blockFrames);
  frame = 0;

  process([[input]], [[output]]) {
    const at = this.frame % blockFrames;
    if (input) this.samples.set(input, at);
    this.frame += output.length;
    if (this.frame % blockFrames === 0) {
      this.port.postMessage({ frame: this.frame - blockFrames, samples: this.samples }, [this.samples.buffer]);
      this.samples = new Float32Array(blockFrames);
    }
    return true;
  }
});
