/** What holds a source on the timeline: its tone, its name and its meaning. */
export const holds = {
  waiting: ["idle", "Waiting", "nothing has come yet"],
  reference: ["good", "Reference", "the room's clock"],
  sound: ["good", "Locked", "by shared sound"],
  calls: ["good", "Locked", "by calls"],
  coasting: ["wary", "Coasting", "on its last fit"],
  timestamps: ["wary", "Timestamps", "no shared sound yet"],
  late: ["bad", "Too late", "slower than the room's delay"],
};

export function showBadge(element, tone, words) {
  element.className = `badge ${tone}`;
  element.textContent = words;
}

/** The meter spans 60 dB. */
export function showLevel(element, levelDb) {
  element.style.setProperty("--fill", `${Math.min(100, Math.max(0, 100 + levelDb / 0.6))}%`);
}
