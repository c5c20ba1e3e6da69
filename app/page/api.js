// Call the server, and ask for a token when it wants one. The token lasts as long as the tab.
import { ask, field, h } from "./dom.js";

const POLL_MILLISECONDS = 700;
let asking = null;

const token = () => sessionStorage.getItem("token");
export const keepToken = (value) => sessionStorage.setItem("token", value.trim());

/** Resolves to the JSON of the answer or, with `asBlob`, to its bytes. */
export async function request(method, path, options = {}) {
  for (let refused = false; ; refused = true) {
    const { status, response } = await send(method, path, options);
    if (status < 300) return options.asBlob ? response : JSON.parse((await response.text()) || "null");
    const detail = await response.text().then(JSON.parse).then((body) => body.detail, () => `The server answered ${status}.`);
    if (status !== 401) throw new Error(detail);
    asking ??= askForToken(detail.includes("API key"), refused).finally(() => (asking = null));
    await asking;
  }
}

export const get = (path, parameters) => request("GET", parameters ? `${path}?${new URLSearchParams(parameters)}` : path);

/** Post a file, and tell `status` how far it has come. */
export async function upload(path, file, status, working, options = {}) {
  // A server that refuses a large upload at once looks to a browser like one that is gone.
  await get(options.admin ? "admin/models" : "examples");
  const body = new FormData();
  body.append("file", file);
  const onProgress = (share) => (share < 1 ? status.busy(`Uploading ${file.name}`, share) : status.busy(working));
  onProgress(0);
  return request("POST", path, { body, onProgress, ...options });
}

export const isUnfinished = (job) => job.status === "queued" || job.status === "running";
export const pause = () => new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));

export function showJob(job, status) {
  const { stage, done, total } = job.progress ?? {};
  if (stage) status.busy(`${stage[0].toUpperCase()}${stage.slice(1)}: ${done} of ${total}`, done / total);
  else status.busy(job.status === "queued" ? "Waiting for a worker" : "Starting");
}

/** Follow a job to its end. */
export async function finished(path, status) {
  for (;;) {
    const job = await get(path);
    if (job.status === "succeeded") return job;
    if (!isUnfinished(job)) throw new Error(job.error ?? "The job was cancelled.");
    showJob(job, status);
    await pause();
  }
}

function send(method, path, { json, body, onProgress }) {
  return new Promise((resolve, reject) => {
    const call = new XMLHttpRequest(); // fetch tells nothing of an upload's progress
    call.open(method, path);
    call.responseType = "blob";
    if (token()) call.setRequestHeader("Authorization", `Bearer ${token()}`);
    if (json) call.setRequestHeader("Content-Type", "application/json");
    call.upload.onprogress = (event) => onProgress?.(event.loaded / event.total);
    call.onload = () => resolve(call);
    call.onerror = () => reject(new Error(`The server cannot be reached${body ? ", or the file is too large for it" : ""}.`));
    call.send(json ? JSON.stringify(json) : body);
  });
}

async function askForToken(keyWillDo, refused) {
  const name = keyWillDo ? "API key or admin token" : "Admin token";
  const values = await ask(keyWillDo ? "This server needs a key" : "This needs the admin token", [
    refused && h("p.error", "That was not accepted."),
    h("p.quiet", "The admin token is ", h("code", "SAMESONG_ADMIN_TOKEN"), " or, if that is not set, in the file ",
      h("code", "admin-token"), " in the server’s data folder."),
    field(name, h("input", { name: "token", type: "password", required: true, pattern: "[ -~]+", autocomplete: "off" })),
  ], "Unlock");
  if (!values) throw new Error(`This needs the ${keyWillDo ? name : "admin token"}.`);
  keepToken(values.token);
}
