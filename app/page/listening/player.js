// One control for both recordings, which switches between them at the corresponding moment.
import { Status, button, h } from "../lib/dom.js";
import { clock } from "../lib/format.js";
import { across, edges, passageAt } from "./passages.js";
import { picture } from "./picture.js";

const SLOW_MILLISECONDS = 400;

/** Each of the two `sides` has a `sound`, besides what `picture` needs. It starts at the first passage. */
export class Player {
  #side = 0;
  #playing = false;
  #turn = 0;
  #status = new Status();
  #passages; #passage; #sides; #seconds; #controls;

  constructor(passages, sides) {
    [this.#passages, this.#passage, this.#sides] = [passages, passages[0], sides];
    this.#seconds = edges(passages[0], 0)[0];
    this.picture = picture(passages, sides, (side, seconds) => this.play(side, seconds));
    const { play, choices, slider, time } = this.#controls = {
      play: button("Play", () => this.toggle(), ".primary"),
      choices: sides.map(({ name }, side) => button(name, () => this.play(side, this.moment(side)))),
      slider: h("input.grow", { type: "range", "aria-label": "Position", oninput: () => this.#seek(slider.valueAsNumber) }),
      time: h("span.fine.number"),
    };
    const controls = h("div.row.player", play, h("div.switch", { role: "group", "aria-label": "Listen to" }, choices), slider, time);
    this.element = h("div.stack.tight", this.picture.element, controls, this.#status.element);
    this.#draw();
  }

  /** Where it stands, on either side. */
  moment(side) {
    return side === this.#side ? this.#seconds : this.#within(side, across(this.#passage, this.#side, this.#seconds));
  }

  toggle() {
    if (this.#playing) this.stop();
    else this.play(this.#side, this.#seconds);
  }

  switchSides() {
    this.play(1 - this.#side, this.moment(1 - this.#side));
  }

  skip(seconds) {
    this.#seek(this.#within(this.#side, this.#seconds + seconds));
  }

  stop() {
    this.#turn += 1;
    if (this.#playing) this.#sides[this.#side].sound.audio.pause();
    this.#playing = false;
    this.#draw();
  }

  play(side, seconds, passage = this.#passage) {
    this.stop();
    [this.#side, this.#seconds, this.#passage] = [side, this.#within(side, seconds), passage];
    this.#draw();
    const own = this.#turn, { sound } = this.#sides[side];
    const slow = setTimeout(() => this.#status.busy("Preparing the sound"), SLOW_MILLISECONDS);
    this.#sides[1 - side].sound.load().catch(() => {}); // so that the switch is immediate; it reports its own errors
    this.#status.during(async () => {
      await sound.load().finally(() => clearTimeout(slow));
      if (own !== this.#turn || !this.element.isConnected) return;
      this.#playing = true;
      await sound.playFrom(this.#seconds);
      this.#follow(own);
    });
  }

  #within(side, seconds) {
    return Math.min(Math.max(seconds, this.#sides[side].start), this.#sides[side].end);
  }

  #seek(seconds) {
    this.#seconds = seconds;
    if (this.#playing) this.#sides[this.#side].sound.audio.currentTime = seconds;
    this.#draw();
  }

  #follow(own) {
    const { sound: { audio }, end } = this.#sides[this.#side];
    if (own !== this.#turn) return;
    const isOver = audio.ended || audio.currentTime > end;
    if (isOver) audio.pause();
    this.#playing = !audio.paused;
    this.#seconds = isOver ? edges(this.#passages[0], this.#side)[0] : this.#within(this.#side, audio.currentTime);
    this.#draw();
    if (this.#playing) requestAnimationFrame(() => this.#follow(own));
  }

  #draw() {
    const { play, choices, slider, time } = this.#controls, { start, end } = this.#sides[this.#side];
    this.#passage = passageAt(this.#passages, this.#passage, this.#side, this.#seconds);
    play.textContent = this.#playing ? "Pause" : "Play";
    choices.forEach((choice, side) => choice.setAttribute("aria-pressed", side === this.#side));
    Object.assign(slider, { min: Math.floor(start), max: Math.floor(end), value: this.#seconds });
    slider.setAttribute("aria-valuetext", (time.textContent = clock(this.#seconds)));
    this.picture.show([this.moment(0), this.moment(1)]);
  }
}
