// Follow work that goes on in the server.
import { fill } from "./dom.js";
import { sentence } from "./format.js";

const POLL_MILLISECONDS = 800;

export const isUnfinished = (job) => job.status === "queued" || job.status === "running";

export function showJob(job, status) {
  const { stage, done, total } = job.progress ?? {};
  if (stage) status.busy(`${sentence(stage)}: ${done.toLocaleString()} of ${total.toLocaleString()}`, total ? done / total : null);
  else status.busy(job.status === "queued" ? "Waiting for a worker" : "Starting");
}

/**
 * Gives a function that repeats `look` while that resolves to true and `view` is shown. A lost
 * answer is tried again. Calling the function anew takes over from the round before.
 */
export function watcher(view, status, look) {
  let turn = 0;
  return async () => {
    for (const own = (turn += 1); own === turn && view.isConnected;) {
      try {
        const goesOn = await look();
        fill(status.element);
        if (!goesOn) return;
      } catch (error) {
        status.fail(error);
        if (!(error.status === 0 || error.status >= 500)) return;
      }
      await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
    }
  };
}
