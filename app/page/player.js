// One control for both recordings, which switches between them at the corresponding moment.
import { Status, button, h } from "./dom.js";
import { clock } from "./format.js";
import { across, picture } from "./picture.js";

/** Each of the two `sides` has a `sound`, besides what `picture` needs. */
export function player(alignment, sides) {
  let side = 0, seconds = alignment.path[0][0], playing = false, turn = 0;
  const status = new Status();
  const drawing = picture(alignment, sides, go);
  const play = button("Play", () => (playing ? stop() : go(side, seconds)), ".primary");
  const choices = sides.map(({ name }, chosen) =>
    button(name, () => go(chosen, chosen === side ? seconds : across(alignment, side, seconds))));
  const slider = h("input.grow", {
    type: "range",
    "aria-label": "Position",
    oninput() {
      seconds = slider.valueAsNumber;
      if (playing) sides[side].sound.audio.currentTime = seconds;
      draw();
    },
  });
  const time = h("span.fine.number");
  const within = (which, moment) => Math.min(Math.max(moment, sides[which].start), sides[which].end);

  function draw() {
    play.textContent = playing ? "Pause" : "Play";
    choices.forEach((choice, which) => choice.setAttribute("aria-pressed", which === side));
    Object.assign(slider, { min: Math.floor(sides[side].start), max: Math.floor(sides[side].end), value: seconds });
    slider.setAttribute("aria-valuetext", (time.textContent = clock(seconds)));
    const other = within(1 - side, across(alignment, side, seconds));
    drawing.show(side ? [other, seconds] : [seconds, other]);
  }

  function stop() {
    turn += 1;
    if (playing) sides[side].sound.audio.pause();
    playing = false;
    draw();
  }

  function follow(own) {
    const { audio } = sides[side].sound;
    if (own !== turn) return;
    playing = !audio.paused;
    seconds = audio.ended ? alignment.path[0][side] : within(side, audio.currentTime);
    draw();
    if (playing) requestAnimationFrame(() => follow(own));
  }

  function go(chosen, moment) {
    stop();
    [side, seconds] = [chosen, within(chosen, moment)];
    draw();
    const own = turn, { sound } = sides[side];
    const slow = setTimeout(() => status.busy("Preparing the sound"), 400);
    sides[1 - side].sound.load().catch(() => {}); // so that the switch is immediate; it reports its own errors
    status.during(async () => {
      await sound.load().finally(() => clearTimeout(slow));
      if (own !== turn) return;
      await sound.playFrom(seconds);
      follow(own);
    });
  }

  draw();
  const controls = h("div.row.player", play, h("div.switch", { role: "group", "aria-label": "Listen to" }, choices), slider, time);
  return { element: h("div.stack.tight", drawing.element, controls, status.element), stop };
}
