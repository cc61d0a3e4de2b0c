import { holds, showBadge, showLevel } from "./holds.js?token=TOKEN";
import { Sender } from "./sender.js?token=TOKEN";

const byId = (id) => document.getElementById(id);
const room = await (await fetch("status?token=TOKEN")).json();
const planned = () => room.phones.find(({ name }) => name.toLowerCase() === byId("name").value.trim().toLowerCase());
let wanted = false;
let sender = null;
let wakeLock = null;

function showState(tone, words, meaning) {
  if (byId("state").textContent !== words) showBadge(byId("state"), tone, words);
  if (byId("meaning").textContent !== meaning) byId("meaning").textContent = meaning;
}

function showTrouble(words) {
  Object.assign(byId("trouble"), { textContent: words, hidden: !words });
}

function showChoices() {
  byId("camera-choice").hidden = planned()?.camera === false;
  if (byId("camera-choice").hidden) byId("camera").checked = false;
  byId("front-choice").hidden = !byId("camera").checked;
}

function takeName() {
  byId("camera").checked = planned()?.camera ?? false;
  showChoices();
}

function showReply(reply, transport) {
  if (!reply) return showState("bad", "Reconnecting", "the room is out of reach; the last 5 s are kept");
  showState(...(reply.admitted ? holds[reply.words] : ["bad", "Refused", reply.words]));
  byId("details").textContent = `Sending as “${reply.source}” by ${transport}. Keep this page in front.`;
}

async function keepAwake() {
  try {
    wakeLock = await navigator.wakeLock.request("screen");
  } catch {
    showTrouble("This browser will not keep the screen on. Turn off auto-lock, or the sound stops when it locks.");
  }
}

function halt() {
  sender?.stop();
  sender = null;
  showLevel(byId("meter"), -120);
  byId("preview").hidden = true;
}

async function run() {
  const { width = 1280, height = 720, fps = 30 } = planned() ?? {};
  const camera = { width, height, frameRate: fps, facingMode: byId("front").checked ? "user" : "environment" };
  byId("preview").hidden = !byId("camera").checked;
  showState("idle", "Starting", "allow the microphone if the browser asks");
  sender = new Sender();
  try {
    await sender.start(byId("name").value.trim(), byId("camera").checked ? camera : null, byId("preview"), {
      onLevel: (levelDb) => showLevel(byId("meter"), levelDb || -120),
      onReply: showReply,
      onBreak: () => {
        halt();
        showState("bad", "Interrupted", "it goes on when this page is in front again");
        if (!document.hidden) run();
      },
    });
  } catch (problem) {
    setWanted(false);
    showTrouble(`The microphone or camera cannot be used: ${problem.message}`);
  }
}

function setWanted(now) {
  wanted = now;
  document.body.classList.toggle("sending", wanted);
  byId("button").textContent = wanted ? "Stop" : "Start";
  byId("settings").hidden = wanted;
  showTrouble("");
  if (wanted) {
    localStorage.setItem("name", byId("name").value);
    keepAwake();
    run();
  } else {
    halt();
    wakeLock?.release();
    showState("idle", "Not sending", "nothing is recorded until you start");
    byId("details").textContent = "";
  }
}

byId("form").onsubmit = (event) => {
  event.preventDefault();
  setWanted(!wanted);
};
byId("name").oninput = takeName;
byId("camera").onchange = showChoices;
// A browser gives up the wake lock whenever the page is hidden.
document.onvisibilitychange = () => {
  if (!wanted || document.hidden) return;
  keepAwake();
  if (!sender) run();
};

const isTaken = (name) => room.sources.some((source) => source.name === name && source.connected);
const names = [...room.phones.map(({ name }) => name), "phone", ...room.sources.map((_, at) => `phone-${at + 2}`)];
byId("names").append(...room.phones.map(({ name }) => new Option(name)));
byId("name").value = localStorage.getItem("name") ?? names.find((name) => !isTaken(name)) ?? "phone";
takeName();
byId("button").disabled = false;
