// The keys of review. Those that decide are shown on their buttons.
import { button, h } from "../../lib/dom.js";

const SKIP_SECONDS = 2, LEAP_SECONDS = 15;
const LISTENING = {
  " ": (player) => player.toggle(),
  S: (player) => player.switchSides(),
  ARROWLEFT: (player, seconds) => player.skip(-seconds),
  ARROWRIGHT: (player, seconds) => player.skip(seconds),
};

export const keyed = (label, key, action, kind = "") =>
  button([label, h("kbd", { "aria-hidden": true }, key)], action, kind, { "aria-keyshortcuts": key });

export const keyHelp = () => h("p.fine.keys",
  h("kbd", "Space"), " plays and pauses, ", h("kbd", "S"), " switches sides, and ", h("kbd", "←"), " ", h("kbd", "→"), ` skip ${SKIP_SECONDS} s, or ${LEAP_SECONDS} s with `,
  h("kbd", "Shift"), ".");

export const onKeys = (view, currentPlayer) => (event) => {
  const key = event.key?.toUpperCase(), { target } = event, player = currentPlayer();
  const isTyping = target.matches("select, input:not([type=range])");
  const isNative = key === " " ? target.matches("button") : key?.startsWith("ARROW") && target.matches("input");
  if (isTyping || isNative || event.ctrlKey || event.metaKey || event.altKey) return;
  const control = [...view.querySelectorAll("[aria-keyshortcuts]")].find((one) => one.ariaKeyShortcuts === key);
  if (!control && !(player && LISTENING[key])) return;
  event.preventDefault();
  if (event.repeat && !key.startsWith("ARROW")) return; // a key that is held down decides once
  if (control) control.click();
  else LISTENING[key](player, event.shiftKey ? LEAP_SECONDS : SKIP_SECONDS);
};
