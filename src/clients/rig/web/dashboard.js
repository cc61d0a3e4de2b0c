import { holds, showBadge, showLevel } from "./holds.js?token=TOKEN";

const historyS = 60;
const byId = (id) => document.getElementById(id);

function setText(element, text) {
  if (element.textContent !== text) element.textContent = text; // Setting it again would undo a selection.
}

function duration(seconds) {
  if (seconds < 1e-5) return `${(seconds * 1e6).toFixed(1)} µs`;
  if (seconds < 1e-3) return `${Math.round(seconds * 1e6)} µs`;
  return seconds < 1 ? `${Math.round(seconds * 1e3)} ms` : `${seconds.toFixed(1)} s`;
}

function gapMark(gap, nowS) {
  const mark = document.createElement("i");
  mark.style.right = `${(100 * Math.max(0, nowS - gap.start_s - gap.seconds)) / historyS}%`;
  mark.style.width = `${(100 * gap.seconds) / historyS}%`;
  mark.title = `${gap.cause}, ${duration(gap.seconds)}`;
  return mark;
}

function showSource(row, source, room) {
  const part = (name) => row.querySelector(`.${name}`);
  const started = source.hold !== "waiting";
  const flowing = started && source.connected && !source.in_gap;
  const late = source.connected && source.latency_s > room.delay_s;
  setText(part("name"), source.name);
  setText(part("path"), [source.kind, source.path].filter(Boolean).join(" · "));
  part("path").title = source.path;

  showLevel(part("meter"), source.level_db);
  const level = source.level_db > -100 ? `${Math.round(source.level_db)} dB` : "silent";
  const sound = source.sample_rate ? [level, `${source.sample_rate / 1000} kHz`] : [];
  setText(part("level"), [...sound, ...(source.width ? [`${source.width}×${source.height}`] : [])].join(" · "));

  let [tone, words, meaning] = holds[late ? "late" : source.hold];
  if (started && !flowing && !late) {
    [tone, words, meaning] = ["bad", source.connected ? "Gap" : "Away", source.gaps.at(-1)?.cause ?? ""];
  } else if (flowing && !late && source.hold !== "reference") {
    meaning = `±${duration(source.uncertainty_s)}${source.sample_rate ? ` · ${meaning}` : ""}`;
  }
  showBadge(part("badge"), tone, words);
  setText(part("hold"), meaning);
  part("hold").title = source.call_reports ? `It has decoded ${source.call_reports} calls by itself` : "";

  setText(part("delay"), flowing || late ? `${(source.latency_s * 1e3).toFixed(1)} ms` : "–");
  part("delay").classList.toggle("late", late);
  setText(part("drift"), started ? `${source.drift_ppm < 0 ? "−" : "+"}${Math.abs(source.drift_ppm).toFixed(1)} ppm` : "–");
  part("history").replaceChildren(...source.gaps.map((gap) => gapMark(gap, room.room_time_s)));
  setText(part("gaps"), source.gap_count ? `${source.gap_count} in all, ${duration(source.gap_s)}` : "none");
}

function show(room) {
  const whole = Math.max(0, Math.floor(room.room_time_s));
  const two = (number) => String(Math.floor(number) % 60).padStart(2, "0");
  setText(byId("rig"), room.rig);
  setText(byId("time"), `${Math.floor(whole / 3600)}:${two(whole / 60)}:${two(whole)}`);
  setText(byId("delay"), `${Math.round(room.delay_s * 1e3)} ms`);
  setText(byId("mode"), room.mode + (room.calling ? ", calling" : ""));
  setText(byId("load"), `${(100 * room.audio_load).toFixed(1)} %`);
  setText(byId("node"), room.node_url);
  byId("phone").href = room.phone_url;
  byId("private").hidden = !room.private;
  const rows = byId("sources");
  while (rows.children.length > room.sources.length) rows.lastElementChild.remove();
  while (rows.children.length < room.sources.length) rows.append(byId("row").content.cloneNode(true));
  room.sources.forEach((source, index) => showSource(rows.children[index], source, room));
}

for (;;) {
  const room = await fetch("status?token=TOKEN", { signal: AbortSignal.timeout(3000) })
    .then((response) => response.json())
    .catch(() => null);
  if (room) show(room);
  byId("away").hidden = room !== null;
  document.body.classList.toggle("stale", room === null);
  await new Promise((resume) => setTimeout(resume, room ? 120 : 1000));
}
