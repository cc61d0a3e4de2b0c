// The bytes between a phone and the room. docs/devices.md describes them.
const widths = { Uint8: 1, Uint16: 2, Uint32: 4, BigInt64: 8, Float64: 8 };

export function join(parts) {
  const bytes = new Uint8Array(parts.reduce((size, part) => size + part.byteLength, 0));
  let at = 0;
  for (const part of parts) {
    bytes.set(new Uint8Array(part.buffer, part.byteOffset, part.byteLength), at);
    at += part.byteLength;
  }
  return bytes;
}

function number(type, value) {
  const view = new DataView(new ArrayBuffer(widths[type]));
  view[`set${type}`](0, value, true);
  return view;
}

const u8 = (value) => number("Uint8", value);
const u16 = (value) => number("Uint16", value);
const u32 = (value) => number("Uint32", value);
const i64 = (value) => number("BigInt64", BigInt(value));
const f64 = (value) => number("Float64", value);

function text(words) {
  const bytes = new Uint8Array(255);
  const { written } = new TextEncoder().encodeInto(words, bytes);
  return join([u8(written), bytes.subarray(0, written)]);
}

export function greeting({ session, sentS, roundTripS, name, words }) {
  const device = [text("phone"), u8(0), u8(1), text(words)];
  const signature = new TextEncoder().encode("FLN\x01");
  return join([signature, u8(1), session, f64(sentS), f64(roundTripS), text(name), u8(1), ...device]);
}

export const sound = ({ frame, capturedS, rate, muted, samples }) =>
  ({ kind: 0, parts: [i64(frame), f64(capturedS), u32(rate), u8(1), u8(muted), samples] });
export const picture = ({ deviceS, capturedS, width, height, jpeg }) =>
  ({ kind: 1, parts: [f64(deviceS), f64(capturedS), u16(width), u16(height), text(""), jpeg] });
export const call = ({ heard_s, call_s, significance }) =>
  ({ kind: 2, parts: [f64(heard_s), f64(call_s), f64(significance)] });

export function packet(sequence, { kind, parts }) {
  const body = join([u8(kind), i64(sequence), u8(0), u32(0), ...parts]);
  return join([u32(body.length), body]);
}

/** Throws if the buffer is no reply. */
export function readReply(buffer) {
  const view = new DataView(buffer);
  let at = 0;
  const next = (type) => view[`get${type}`]((at += widths[type]) - widths[type], true);
  const chars = (size) => new TextDecoder().decode(buffer.slice(at, (at += size)));
  if (chars(4) !== "FLN\x01") throw new Error(new TextDecoder().decode(buffer));
  const reply = { acknowledged: Number(next("BigInt64")), calling: next("Uint8") > 0, key: next("Uint32") };
  next("Uint8");
  return { ...reply, admitted: next("Uint8") > 0, source: chars(next("Uint8")), words: chars(next("Uint8")) };
}
