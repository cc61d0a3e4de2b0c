// Decodes the room's calls on a phone. It follows call_code.hpp and call_decoder.cpp in src/audio/live, but works at
// the phone's own sample rate.
const slotTicks = 70, noteTicks = 4, slurTicks = 10, notes = 8, slurTick = 16, callTicks = 42;
const slur = 16, lowestHz = 2100, highestHz = 9300;
const spread = 0x9e3779b1, unspread = 0x0e8b2f51;
const leastPowerOverNoise = 16, mostEchoes = 12;

function hash(slot, key) {
  let bits = (slot + Math.imul(key, spread)) | 0;
  for (let round = 0; round < 3; round++) bits = (Math.imul(bits ^ (bits >>> 15), spread) + key) | 0;
  return bits >>> 0;
}

// When the call with that spelling began, or null if its check bits do not fit the key.
function startOf(spelling, key) {
  const word = Math.imul(spelling.reduce((bits, glide, note) => bits | (glide << (4 * note)), 0), unspread);
  const slot = word >>> 12, check = hash(slot, key);
  return check >>> 20 === (word & 0xfff) ? (slot * slotTicks + ((check >>> 16) & 15)) / 100 : null;
}

const tickOfNote = (note) => note * noteTicks + (note < notes / 2 ? 0 : slurTicks);
const complex = (size) => ({ re: new Float32Array(size), im: new Float32Array(size) });
const median = (values) => Float32Array.from(values).sort()[values.length >> 1];

function waveOf(shape, rate) {
  const steepness = shape >> 1;
  const rise = shape === slur ? lowestHz - highestHz : (shape % 2 ? -1 : 1) * (3200 + 450 * steepness);
  const arch = shape === slur ? -900 : steepness % 2 ? -500 : 500;
  const start = (lowestHz + highestHz - rise) / 2;
  const seconds = (shape === slur ? slurTicks : noteTicks) / 100;
  const wave = complex(Math.floor(seconds * rate));
  for (let i = 0; i < wave.re.length; i++) {
    const u = i / (seconds * rate);
    if (start + u * (rise + 4 * arch * (1 - u)) > rate / 2) continue;
    const angle = 2 * Math.PI * seconds * u * (start + u * (rise / 2 + arch * (2 - (u * 4) / 3)));
    const edge = Math.sin((Math.PI / 2) * Math.min(1, (Math.min(u, 1 - u) * seconds) / 0.006)) ** 2;
    wave.re[i] = edge * Math.cos(angle);
    wave.im[i] = edge * Math.sin(angle);
  }
  return wave;
}

// In place and unscaled; `sign` is -1 for the forward transform.
function transform({ re, im }, sign) {
  const size = re.length;
  for (let i = 1, j = 0; i < size; i++) {
    let bit = size >> 1;
    for (; j & bit; bit >>= 1) j ^= bit;
    j ^= bit;
    if (i < j) [re[i], re[j], im[i], im[j]] = [re[j], re[i], im[j], im[i]];
  }
  for (let half = 1; half < size; half *= 2) {
    for (let k = 0; k < half; k++) {
      const cos = Math.cos((Math.PI * k) / half), sin = sign * Math.sin((Math.PI * k) / half);
      for (let a = k, b = k + half; a < size; a += 2 * half, b += 2 * half) {
        const x = re[b] * cos - im[b] * sin, y = re[b] * sin + im[b] * cos;
        re[b] = re[a] - x;
        im[b] = im[a] - y;
        re[a] += x;
        im[a] += y;
      }
    }
  }
}

// Keeps the calls' band, and turns down the parts of it that speech or noise fill.
function whiten(bins, rate) {
  const perHz = bins.re.length / rate, width = Math.floor(300 * perHz), first = Math.floor(lowestHz * perHz);
  const powers = [];
  for (let at = first; at + width / 2 < Math.min(highestHz, rate / 2 - 300) * perHz; at += width) {
    let power = 1e-20;
    for (let i = at; i < at + width; i++) power += bins.re[i] ** 2 + bins.im[i] ** 2;
    powers.push(power);
  }
  const usual = median(powers);
  for (let i = 0; i < bins.re.length; i++) {
    const power = powers[Math.floor((i - first) / width)];
    const gain = power ? usual / Math.max(usual, power) / bins.re.length : 0;
    bins.re[i] *= gain;
    bins.im[i] *= gain;
  }
}

const highest = (values, from, to) => {
  let best = from;
  for (let at = from; at < to; at++) if (values[at] > values[best]) best = at;
  return best;
};

// The glide that best fits the sound at `offset` from each of the slur's echoes, summed in phase.
function readNote(sound, slurs, echoes, offset, waves) {
  const sum = complex(waves[0].re.length);
  for (const echo of echoes) {
    for (let i = 0; i < sum.re.length; i++) {
      sum.re[i] += slurs.re[echo] * sound[echo + offset + i];
      sum.im[i] -= slurs.im[echo] * sound[echo + offset + i];
    }
  }
  const fits = waves.slice(0, slur).map((wave) => {
    let re = 0, im = 0;
    for (let i = 0; i < sum.re.length; i++) {
      re += sum.re[i] * wave.re[i] + sum.im[i] * wave.im[i];
      im += sum.im[i] * wave.re[i] - sum.re[i] * wave.im[i];
    }
    return Math.hypot(re, im);
  });
  return highest(fits, 0, slur);
}

let prepared = {};

// Every whole call in a few seconds of mono sound: when it was heard, from the first sample, and when it was played.
export function decodeCalls(samples, rate, key) {
  const ticks = (count) => Math.round((count * rate) / 100);
  if (samples.length < ticks(callTicks)) return [];
  const reach = ticks(3), margin = reach + 2, size = 2 ** Math.ceil(Math.log2(samples.length + 2 * margin));
  if (prepared.rate !== rate || prepared.size !== size) {
    const waves = Array.from({ length: slur + 1 }, (_, shape) => waveOf(shape, rate));
    prepared = { rate, size, waves, pattern: complex(size) };
    prepared.pattern.re.set(waves[slur].re);
    transform(prepared.pattern, -1);
  }
  const { waves, pattern } = prepared;
  const sound = complex(size), slurs = complex(size);
  sound.re.set(samples, margin);
  transform(sound, -1);
  whiten(sound, rate);
  for (let i = 0; i < size; i++) {
    slurs.re[i] = sound.re[i] * pattern.re[i] + sound.im[i] * pattern.im[i];
    slurs.im[i] = sound.im[i] * pattern.re[i] - sound.re[i] * pattern.im[i];
  }
  transform(sound, 1);
  transform(slurs, 1);
  const powers = slurs.re.subarray(0, samples.length + 2 * margin).map((re, i) => re ** 2 + slurs.im[i] ** 2);
  const noise = median(powers) / Math.LN2 + 1e-20;

  const calls = [];
  const last = margin + samples.length - ticks(callTicks - slurTick), stretch = ticks(20);
  const near = Math.floor(rate / 4000);
  for (let from = margin + ticks(slurTick); from <= last; from += stretch) {
    const tallest = highest(powers, from, Math.min(from + stretch, last + 1));
    const power = powers[tallest];
    if (power < leastPowerOverNoise * noise) continue;
    if (powers[highest(powers, tallest - ticks(10), tallest + stretch)] > power) continue;
    const peaks = [];
    for (let at = tallest - reach; at < tallest + reach; at++) {
      if (powers[at] > 0.04 * power && highest(powers, at - near, at + near + 1) === at) peaks.push(at);
    }
    const echoes = peaks.filter((at) => powers[at] > 0.1 * power).sort((a, b) => powers[b] - powers[a]);
    echoes.splice(mostEchoes);
    const spelling = Array.from({ length: notes }, (_, note) =>
      readNote(sound.re, slurs, echoes, ticks(tickOfNote(note) - slurTick), waves));
    const start = startOf(spelling, key);
    if (start === null) continue;
    const first = peaks.find((at) => powers[at] >= leastPowerOverNoise * noise) ?? tallest;
    const [left, middle, right] = powers.slice(first - 1, first + 2).map(Math.sqrt);
    const within = (right - left) / (2 * (2 * middle - left - right)) || 0;
    const heard = (first + within - margin) / rate - slurTick / 100;
    calls.push({ heard_s: heard, call_s: start, significance: Math.sqrt(power / noise) });
  }
  return calls;
}
