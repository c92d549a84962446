/**
 * Requests as a function of the state. A render declares the requests that it needs with `useRequest`. Those that the
 * next render does not declare are aborted, so the server cancels them and a stale response is never displayed.
 */

import { ApiError, isInvalidRequest, sendRequest } from "./api.js";
import { scheduleRender } from "./scheduler.js";

/** @import { Responses } from "./replies.js" */

/**
 * @template [T=unknown]
 * @typedef {object} RequestState
 * @property {"loading" | "queued" | "done" | "failed" | "cancelled"} status "queued" follows a 503 response.
 * @property {T} [data]
 * @property {unknown} [error]
 * @property {number} [durationMs] The execution time on the server.
 */

/** The number of automatic retries after a 503 response. */
const MAX_RETRY_COUNT = 2;

/** @type {Map<string, { request: RequestState, controller: AbortController }>} */
const entries = new Map();
/** @type {Set<string>} */
const usedKeys = new Set();

/** @param {RequestState} request */
export const isPending = ({ status }) => status === "loading" || status === "queued";

export const hasPendingRequests = () => entries.values().some(({ request }) => isPending(request));

/**
 * @param {RequestState} request @param {string} path @param {object | undefined} parameters @param {AbortSignal} signal
 */
async function executeRequest(request, path, parameters, signal, retryCount = 0) {
  try {
    const response = await sendRequest(path, parameters, signal);
    const durationMs = Number(response.headers.get("server-timing")?.split("dur=")[1]);
    Object.assign(request, { data: await response.json(), durationMs, status: "done" });
  } catch (error) {
    if (signal.aborted) return;
    if (error instanceof ApiError && error.status === 503 && retryCount < MAX_RETRY_COUNT) {
      request.status = "queued";
      const retry = () => executeRequest(request, path, parameters, signal, retryCount + 1);
      setTimeout(retry, 1000 * error.retryAfterSeconds);
    } else Object.assign(request, { error, status: "failed" });
  }
  scheduleRender();
}

/**
 * Returns the state of a request, and sends it if the previous render did not declare it.
 * @template {keyof Responses} Path
 * @param {Path} path @param {object} [parameters]
 */
export function useRequest(path, parameters) {
  const key = JSON.stringify([path, parameters]);
  usedKeys.add(key);
  let entry = entries.get(key);
  if (!entry) {
    entry = { request: { status: "loading" }, controller: new AbortController() };
    entries.set(key, entry);
    executeRequest(entry.request, path, parameters, entry.controller.signal);
  }
  return /** @type {RequestState<Responses[Path]>} */ (entry.request);
}

/** Must be called after each render. */
export function abortUnusedRequests() {
  for (const [key, { controller }] of entries) {
    if (usedKeys.has(key)) continue;
    controller.abort();
    entries.delete(key);
  }
  usedKeys.clear();
}

export function cancelPendingRequests() {
  for (const { request, controller } of entries.values()) {
    if (!isPending(request)) continue;
    controller.abort();
    request.status = "cancelled";
  }
  scheduleRender();
}

/** Repeats each request that was cancelled, or that failed for a transient cause. */
export function retryRequests() {
  for (const [key, { request }] of entries) {
    const isTransient = request.status === "failed" && !isInvalidRequest(request.error);
    if (isTransient || request.status === "cancelled") entries.delete(key);
  }
  scheduleRender();
}
