// Call the server, and ask for a token when it wants one. The token lasts as long as the tab.
import { ask } from "./dialog.js";
import { field, h, save } from "./dom.js";

const ADMIN_PROBE = "admin/jobs?limit=1";
let asking = null;

export const keepToken = (value) => sessionStorage.setItem("token", value);

/** `status` is 0 if there was no answer. */
class Failure extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** Resolves to the JSON of the answer or, with `asBlob`, to its bytes. */
export async function request(method, path, options = {}) {
  // What the user enters replaces the token in use only once the server has accepted it.
  for (let entered = null; ;) {
    const { status, response } = await send(method, path, entered ?? sessionStorage.getItem("token"), options);
    if (entered && status !== 401 && status < 500) keepToken(entered);
    if (status < 300) return options.asBlob ? response : JSON.parse((await response.text()) || "null");
    const detail = await response.text().then(JSON.parse).then((body) => body.detail, () => null) ?? `The server answered ${status}.`;
    if (status !== 401 || options.neverAsk) throw new Failure(detail, status);
    asking ??= askForToken(detail.includes("API key"), entered).finally(() => (asking = null));
    entered = await asking;
  }
}

/** Parameters that are null or empty are left out, and an array repeats its name. */
export function address(path, parameters = {}) {
  const pairs = Object.entries(parameters).flatMap(([name, value]) => [value].flat().map((one) => [name, one]));
  const query = String(new URLSearchParams(pairs.filter(([, value]) => value != null && value !== "")));
  return query ? `${path}?${query}` : path;
}

export const get = (path, parameters) => request("GET", address(path, parameters));
export const unlock = () => get(ADMIN_PROBE);
export const isAdmin = async () =>
  sessionStorage.getItem("token") != null && request("GET", ADMIN_PROBE, { neverAsk: true }).then(() => true, () => false);

export async function download(path, parameters, name) {
  save(await request("GET", address(path, parameters), { asBlob: true }), name);
}

/** Post a file with its `fields`, and tell `status` how far it has come. */
export async function upload(path, file, status, working, { admin, fields = {} } = {}) {
  // A server that refuses a large upload at once looks to a browser like one that is gone.
  await (admin ? unlock() : get("examples"));
  const body = new FormData();
  for (const entry of Object.entries({ ...fields, file })) body.append(...entry);
  const onProgress = (share) => (share < 1 ? status.busy(`Uploading ${file.name}`, share) : status.busy(working));
  onProgress(0);
  return request("POST", path, { body, onProgress });
}

function send(method, path, token, { json, body, onProgress }) {
  return new Promise((resolve, reject) => {
    const call = new XMLHttpRequest(); // fetch tells nothing of an upload's progress
    call.open(method, path);
    call.responseType = "blob";
    if (token) call.setRequestHeader("Authorization", `Bearer ${token}`);
    if (json) call.setRequestHeader("Content-Type", "application/json");
    call.upload.onprogress = (event) => onProgress?.(event.loaded / event.total);
    call.onload = () => resolve(call);
    call.onerror = () => reject(new Failure(`The server cannot be reached${body ? ", or the file is too large for it" : ""}.`, 0));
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
  if (!values) throw new Failure(`This needs the ${keyWillDo ? name : "admin token"}.`, 401);
  return values.token.trim();
}
