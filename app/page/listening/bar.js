// A bar at the foot of the page that plays one sound, and goes on while the view above it changes.
import { Status, button, h } from "../lib/dom.js";
import * as format from "../lib/format.js";
import { silence, trackSound } from "./sound.js";

let bar = null;

export function closeBar() {
  bar?.sound.audio.pause();
  bar?.element.remove();
  bar = null;
}

export function listen(name, sound, length, seconds = 0) {
  closeBar();
  silence();
  const { audio } = sound, status = new Status(), time = h("span.fine.number");
  const start = (from) => status.during(async () => {
    await sound.load();
    if (bar?.element === element) await sound.playFrom(from);
  }, audio.readyState ? null : "Preparing the sound");
  const play = button("Play", () => (audio.paused ? start(audio.ended ? 0 : slider.valueAsNumber) : audio.pause()), ".primary");
  const slider = h("input.grow", { type: "range", max: Math.floor(length), "aria-label": "Position", oninput: () => (audio.currentTime = slider.value) });
  const draw = (moment) => {
    play.textContent = audio.paused ? "Play" : "Pause";
    slider.value = moment;
    slider.setAttribute("aria-valuetext", (time.textContent = `${format.clock(moment)} of ${format.clock(length)}`));
  };
  audio.ontimeupdate = audio.onplay = audio.onpause = () => draw(audio.currentTime);
  const element = h("aside.bar.stack.tight", { "aria-label": "Now playing" },
    status.element, h("div.row.player", play, h("strong.clipped", name), slider, time, button("Close", closeBar, ".small")));
  bar = { element, sound };
  document.body.append(element);
  draw(seconds);
  start(seconds);
}

export const playButton = (track, kind = ".small") =>
  button("Play", () => listen(format.title(track), trackSound(track), track.duration_seconds), kind,
    { "aria-label": `Play ${format.title(track)}`, id: `play-${track.id}` });
