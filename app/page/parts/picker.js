// Get files from the user: dropped, chosen, recorded, or one of the server's examples.
import { get, request } from "../lib/api.js";
import { button, fill, h } from "../lib/dom.js";
import { clock } from "../lib/format.js";
import { silence } from "../listening/sound.js";

const MOST_RECORDED_SECONDS = 60;

/** `examples` are the names that suit this view, where the server has them. */
export function picker({ hint, examples, microphone, multiple, status }, onFiles) {
  let busy = false;
  const take = (...files) => files.length > 0 && !busy && status.during(async () => {
    busy = true;
    zone.classList.add("used");
    silence();
    await onFiles(...files).finally(() => (busy = false));
  });
  const input = h("input", { type: "file", hidden: true, multiple, onchange() { take(...input.files); input.value = ""; } });
  const offered = h("div.row", { hidden: true });
  const zone = h("div.card.drop", {
    ondragover(event) { event.preventDefault(); zone.classList.add("over"); },
    ondragleave: () => zone.classList.remove("over"),
    ondrop(event) { event.preventDefault(); zone.classList.remove("over"); take(...event.dataTransfer.files); },
  },
  h("p.quiet", hint),
  h("div.row", button(multiple ? "Choose files" : "Choose a file", () => input.click(), ".primary"), microphone && recorder(take, status)),
  offered, input);

  status.during(async () => {
    const names = (await get("examples")).filter((name) => examples.includes(name));
    const attempt = (name) => request("GET", `examples/${name}`, { asBlob: true }).then((blob) => take(new File([blob], name)), (error) => status.fail(error));
    fill(offered, h("span.fine", "Or try"), names.map((name) => button(name, () => attempt(name), ".small")));
    offered.hidden = !names.length;
  });
  return zone;
}

function recorder(take, status) {
  let recording = null;
  const control = button("Record", () => (recording ? recording.stop() : status.during(start)));

  async function start() {
    if (!navigator.mediaDevices) throw new Error("Browsers allow the microphone only on localhost or over HTTPS.");
    // These filters are made for speech, and take music for noise.
    const audio = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
    const stream = await navigator.mediaDevices.getUserMedia({ audio }).catch(() => {
      throw new Error("There is no microphone, or its use was not allowed.");
    });
    const began = Date.now();
    const tick = () => {
      const seconds = (Date.now() - began) / 1000;
      control.textContent = `Stop and identify (${clock(seconds)})`;
      if (seconds >= MOST_RECORDED_SECONDS) recording.stop();
    };
    const timer = setInterval(tick, 250);
    recording = new MediaRecorder(stream);
    recording.ondataavailable = ({ data }) => {
      clearInterval(timer);
      stream.getTracks().forEach((track) => track.stop());
      [recording, control.textContent] = [null, "Record"];
      take(new File([data], "Recording", { type: data.type }));
    };
    recording.start();
    tick();
  }

  return control;
}
