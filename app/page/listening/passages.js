// Moments that correspond in two recordings. Side 0 is the query, and side 1 the track.

/** A passage's start and end on one side. */
export const edges = (passage, side) =>
  (side ? [passage.track_start_seconds, passage.track_end_seconds] : [passage.query_start_seconds, passage.query_end_seconds]);

/** The moment on the other side. */
export function across(passage, side, seconds) {
  const path = passage.path ?? [0, 1].map((end) => [edges(passage, 0)[end], edges(passage, 1)[end]]);
  const other = 1 - side, next = path.findIndex((point) => point[side] > seconds);
  if (next < 1) {
    const end = path.at(next);
    return end[other] + (seconds - end[side]) * (side ? 1 / passage.tempo_ratio : passage.tempo_ratio);
  }
  const [a, b] = [path[next - 1], path[next]];
  return a[other] + ((seconds - a[side]) / (b[side] - a[side])) * (b[other] - a[other]);
}

/** The passage at or nearest to a moment. Where several overlap, `current` stays. */
export function passageAt(passages, current, side, seconds) {
  const distance = (passage) => Math.max(edges(passage, side)[0] - seconds, seconds - edges(passage, side)[1], 0);
  return passages.reduce((best, passage) => (distance(passage) < distance(best) ? passage : best), current);
}
