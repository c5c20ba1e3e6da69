// The sound of a track, a scan or an upload, fetched when it is first wanted.
import { request } from "../lib/api.js";

const MOST_HELD = 8; // sounds that were fetched whole; older ones are fetched again when wanted
const all = new Set(), holding = [];

export const silence = (except) => all.forEach((audio) => audio !== except && audio.pause());

class Sound {
  audio = new Audio();
  #loading = null;

  /** `sources` give URLs or blobs. Each is tried only if the one before does not play. */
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

  #hold(blob) {
    const url = URL.createObjectURL(blob);
    holding.push(() => {
      URL.revokeObjectURL(url);
      if (this.audio.src === url) this.#loading = null;
    });
    if (holding.length > MOST_HELD) holding.shift()();
    return url;
  }

  async #load() {
    for (const source of this.sources) {
      const given = await source(), url = given instanceof Blob ? this.#hold(given) : given;
      const plays = await new Promise((resolve) => {
        // A sound that states no length cannot be sought in.
        this.audio.onloadedmetadata = () => resolve(Number.isFinite(this.audio.duration));
        this.audio.onerror = () => resolve(false);
        this.audio.src = url;
      });
      if (plays) return;
    }
    throw new Error("This browser cannot play the sound.");
  }
}

const fetched = (method, path, body) => request(method, path, { body, asBlob: true });

/** An audio element streams, but sends no token and does not tell why it failed. */
const servedSound = (path) => new Sound(() => path, () => fetched("GET", path));
export const trackSound = (track) => servedSound(`tracks/${track.id}/audio`);
export const scanSound = (id) => servedSound(`scans/${encodeURIComponent(id)}/audio`);

/**
 * The server converts all but WAV and FLAC: a browser may open a video and play none of its sound,
 * and it only guesses where a moment lies in an MP3 of variable bit rate.
 */
export function fileSound(file) {
  const body = new FormData();
  body.append("file", file);
  const [own, converted] = [() => file, () => fetched("POST", "playable", body)];
  if (/\.(wav|flac)$/i.test(file.name)) return new Sound(own, converted);
  return new Sound(() => converted().catch((error) => (error.status === 413 ? file : Promise.reject(error))));
}
