// The sound of a track or of an upload, fetched when it is first wanted.
import { request } from "./api.js";

const all = new Set();

export const silence = (except) => all.forEach((audio) => audio !== except && audio.pause());

class Sound {
  audio = new Audio();
  #loading = null;

  /** `sources` give URLs. Each is tried only if the one before does not play. */
  constructor(...sources) {
    this.sources = sources;
    this.audio.addEventListener("play", () => { silence(this.audio); all.add(this.audio); });
    this.audio.addEventListener("pause", () => all.delete(this.audio));
  }

  load() {
    return (this.#loading ??= this.#load().catch((error) => { this.#loading = null; throw error; }));
  }

  async playFrom(seconds) {
    await this.load();
    this.audio.currentTime = seconds;
    // A pause that comes before playing has begun is no failure.
    await this.audio.play().catch((error) => { if (error.name !== "AbortError") throw error; });
  }

  async #load() {
    for (const source of this.sources) {
      const url = await source();
      const plays = await new Promise((resolve) => {
        // A browser's own recordings state no length, and cannot be sought in.
        this.audio.onloadedmetadata = () => resolve(Number.isFinite(this.audio.duration));
        this.audio.onerror = () => resolve(false);
        this.audio.src = url;
      });
      if (plays) return;
    }
    throw new Error("This browser cannot play the sound.");
  }
}

const fetched = async (method, path, body) => URL.createObjectURL(await request(method, path, { body, asBlob: true }));

/** An audio element streams, but sends no token and does not tell why it failed. */
export function trackSound(track) {
  const path = `tracks/${track.id}/audio`;
  return new Sound(() => path, () => fetched("GET", path));
}

export function fileSound(file) {
  const body = new FormData();
  body.append("file", file);
  return new Sound(() => URL.createObjectURL(file), () => fetched("POST", "playable", body));
}
