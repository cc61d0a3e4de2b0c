import { greeting, join, packet, readReply } from "./packets.js?token=TOKEN";

const address = new URL("send?token=TOKEN", location.href).href;
const keptMs = 5000;
const patienceMs = 3000;
const retryMs = 300;
const usualMessage = 1 << 18;

/**
 * Brings packets to the room, and keeps each until the room acknowledges it. It takes a WebSocket, and posts for as
 * long as it has none: iOS is reported to refuse one to a self-signed server.
 */
export class Link {
  #session = crypto.getRandomValues(new Uint8Array(8));
  #waiting = [];
  #sequence = 0;
  #sentUpTo = 0;
  #unanswered = []; // When each message on the socket was sent.
  #roundTripS = 0;
  #socket = null;
  #socketAtMs = 0;
  #socketRetryMs = retryMs;
  #postAtMs = performance.now() + retryMs;
  #posting = false;
  #closed = false;

  /** `describe` gives the sender's name, words and clock. `onReply` gets null when the room is out of reach. */
  constructor(describe, onReply) {
    this.describe = describe;
    this.onReply = onReply;
  }

  get transport() {
    return this.#socket?.readyState === WebSocket.OPEN ? "WebSocket" : "POST";
  }

  /** How long the oldest packet has waited. */
  get backlogMs() {
    return this.#waiting.length ? performance.now() - this.#waiting[0].sinceMs : 0;
  }

  send(content) {
    if (this.#closed) return;
    const nowMs = performance.now();
    this.#waiting.push({ sequence: ++this.#sequence, sinceMs: nowMs, bytes: packet(this.#sequence, content) });
    while (this.backlogMs > keptMs) this.#waiting.shift();

    if (this.#socket && nowMs - this.#unanswered[0] > patienceMs) this.#dropSocket();
    if (!this.#socket && nowMs >= this.#socketAtMs) this.#openSocket();
    if (this.#posting) return;
    if (this.transport === "WebSocket") {
      if (this.#socket.bufferedAmount > usualMessage) return;
      this.#unanswered.push(nowMs);
      this.#socket.send(this.#message());
    } else if (nowMs >= this.#postAtMs) {
      this.#post();
    }
  }

  close() {
    this.#closed = true;
    this.#dropSocket();
  }

  #message() {
    const parts = [greeting({ ...this.describe(), session: this.#session, roundTripS: this.#roundTripS })];
    let size = 0;
    for (const { sequence, bytes } of this.#waiting) {
      if (sequence <= this.#sentUpTo || size > usualMessage) continue;
      parts.push(bytes);
      size += bytes.length;
      this.#sentUpTo = sequence;
    }
    return join(parts);
  }

  #take(buffer, sentMs) {
    const reply = readReply(buffer);
    this.#roundTripS = (performance.now() - sentMs) / 1000;
    this.#waiting = this.#waiting.filter(({ sequence }) => sequence > reply.acknowledged);
    if (!this.#closed) this.onReply(reply);
  }

  #openSocket() {
    this.#unanswered = [performance.now()];
    this.#socket = Object.assign(new WebSocket(address.replace(/^http/, "ws")), {
      binaryType: "arraybuffer",
      onopen: () => {
        this.#unanswered = [];
        this.#socketRetryMs = retryMs;
      },
      onmessage: ({ data }) => this.#take(data, this.#unanswered.shift()),
      onclose: () => this.#dropSocket(),
    });
  }

  #dropSocket() {
    if (!this.#socket) return;
    Object.assign(this.#socket, { onopen: null, onmessage: null, onclose: null }).close();
    this.#socket = null;
    this.#sentUpTo = 0;
    this.#socketAtMs = performance.now() + this.#socketRetryMs;
    this.#socketRetryMs = Math.min(2 * this.#socketRetryMs, 30000);
  }

  async #post() {
    this.#posting = true;
    this.#sentUpTo = 0; // A socket that is closing may not deliver what it was given.
    const sentMs = performance.now();
    try {
      const request = { method: "POST", body: this.#message(), signal: AbortSignal.timeout(patienceMs) };
      // Under the page's own policy, some browsers would give "null" as the origin.
      const response = await fetch(address, { ...request, referrerPolicy: "origin" });
      this.#take(await response.arrayBuffer(), sentMs);
    } catch {
      this.#sentUpTo = 0;
      this.#postAtMs = performance.now() + retryMs;
      if (!this.#closed) this.onReply(null);
    }
    this.#posting = false;
  }
}
