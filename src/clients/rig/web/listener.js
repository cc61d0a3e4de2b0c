// A worker that decodes the room's calls from the last two seconds, once a second.
import { decodeCalls } from "./calls.js?token=TOKEN";

let recent = null;
let filled = 0;
let nextFrame = 0;
let reported = null;

onmessage = ({ data: { frame, samples, rate, key } }) => {
  recent ??= new Float32Array(2 * rate + samples.length);
  if (frame !== nextFrame) filled = 0;
  recent.set(samples, filled);
  filled += samples.length;
  nextFrame = frame + samples.length;
  if (filled < 2 * rate) return;

  const calls = decodeCalls(recent.subarray(0, filled), rate, key);
  for (const call of calls.slice(calls.findIndex((each) => each.call_s === reported) + 1)) {
    postMessage({ ...call, heard_s: call.heard_s + (nextFrame - filled) / rate });
    reported = call.call_s;
  }
  recent.copyWithin(0, rate, filled);
  filled -= rate;
};
