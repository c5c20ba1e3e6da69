// Show the API's description in Swagger UI, with addresses that hold under any path prefix.
import { get } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";

const main = document.querySelector("main");
document.documentElement.classList.toggle("dark-mode", matchMedia("(prefers-color-scheme: dark)").matches);
get("openapi.json").then(
  (spec) => SwaggerUIBundle({ domNode: main, spec: { ...spec, servers: [{ url: new URL(".", location).href.slice(0, -1) }] }, deepLinking: true }),
  (error) => fill(main, h("p.error", error.message)));
