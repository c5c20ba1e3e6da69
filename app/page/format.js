// Numbers and names as people read them.

export function clock(seconds) {
  const whole = Math.round(seconds);
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  const two = (number) => String(number).padStart(2, "0");
  return `${hours ? `${hours}:${two(minutes)}` : minutes}:${two(whole % 60)}`;
}

export const span = (start, end) => `${clock(start)}–${clock(end)}`;
export const count = (number, noun) => `${number.toLocaleString()} ${noun}${number === 1 ? "" : "s"}`;
export const percent = (share) => (share < 0.01 ? "<1%" : `${Math.min(Math.round(100 * share), 99)}%`);
export const title = (track) => track.title ?? track.filename;
export const credits = (track) => [track.artist, track.album, track.year].filter(Boolean).join(" · ");
export const date = (text) => new Date(text).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

export function keyShift(semitones) {
  return semitones ? `${count(Math.abs(semitones), "semitone")} ${semitones > 0 ? "higher" : "lower"}` : "The same";
}

export function tempo(ratio) {
  const change = Math.round(100 * (ratio - 1));
  return change ? `${Math.abs(change)}% ${change > 0 ? "faster" : "slower"}` : "The same";
}
