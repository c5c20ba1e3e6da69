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
export const credits = (track) => joined(track.work_title !== track.title && track.work_title, track.artist, track.album, track.year);
export const date = (text) => new Date(text).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

export function keyShift(semitones) {
  return semitones ? `${count(Math.abs(semitones), "semitone")} ${semitones > 0 ? "higher" : "lower"}` : "The same";
}

export function tempo(ratio) {
  const change = Math.round(100 * (ratio - 1));
  return change ? `${Math.abs(change)}% ${change > 0 ? "faster" : "slower"}` : "The same";
}

export const sentence = (text) => text[0].toUpperCase() + text.slice(1);
export const joined = (...parts) => parts.filter(Boolean).join(" · ");
export const workTitle = (work) => work.title ?? work.track_title ?? work.id;
export const encoding = (track) =>
  joined(track.codec?.toUpperCase(), track.bit_rate && `${Math.round(track.bit_rate / 1000).toLocaleString()} kbit/s`, clock(track.duration_seconds));

/** A day as the server writes it, which no time zone may shift. */
export const day = (text) => new Date(`${text}T12:00`).toLocaleDateString([], { dateStyle: "medium" });
export const isoDay = (moment) => new Date(moment - moment.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);

/** To a tenth of a second, for editing. */
export function exactClock(seconds) {
  const tenths = Math.round(10 * seconds);
  return `${clock(Math.floor(tenths / 10))}.${tenths % 10}`;
}

/** Of "83.5", "1:23.5" or "0:01:23,5". NaN for anything else. */
export function secondsOf(text) {
  if (!/^(\d+:){0,2}\d+([.,]\d*)?$/.test(text.trim())) return NaN;
  return text.replace(",", ".").split(":").reduce((sum, part) => 60 * sum + Number(part), 0);
}

export function roughTime(seconds) {
  const [size, unit] = [[86_400, "day"], [3600, "hour"]].find(([length]) => seconds >= 2 * length) ?? [60, "minute"];
  return count(Math.ceil(seconds / size), unit);
}
