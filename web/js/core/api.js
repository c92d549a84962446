/** HTTP client for the server's API. */

/** @import { ErrorBody } from "./replies.js" */

/** A response with a non-2xx status. */
export class ApiError extends Error {
  /** @param {Response} response @param {ErrorBody} body */
  constructor(response, body) {
    super(body.error);
    this.status = response.status;
    this.retryAfterSeconds = Number(response.headers.get("retry-after")) || 1;
    this.body = body;
  }
}

/**
 * Uses POST if there are `parameters`, because a query may exceed the URL length limit.
 * @param {string} path @param {object | undefined} parameters @param {AbortSignal} signal
 */
export async function sendRequest(path, parameters, signal) {
  const post = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(parameters) };
  const response = await fetch(`api/${path}`, { signal, ...(parameters && post) });
  if (response.ok) return response;
  // The error page of a reverse proxy is not JSON.
  const body = await response.json().catch(() => ({ error: `The server answered with status ${response.status}.` }));
  throw new ApiError(response, body);
}

/** Whether repeating the request cannot succeed. @param {unknown} error @returns {error is ApiError} */
export const isInvalidRequest = (error) => error instanceof ApiError && [400, 404, 413].includes(error.status);

/** Whether `error` is caused by the query. @param {unknown} error @returns {error is ApiError} */
export const isQueryError = (error) => error instanceof ApiError && ["q", "where"].includes(error.body.parameter ?? "");

/** @param {unknown} error */
export function formatError(error) {
  if (!(error instanceof ApiError)) return "The server is not responding.";
  if (error.status === 503) return "The server is busy with other searches.";
  if (error.status === 504) return "The search exceeded the server's time limit. A filter makes it faster.";
  if (error.body.help?.includes("`as`")) return `${error.message}. Enter a name under Player.`;
  return [error.message, error.body.help].filter(Boolean).join(": ");
}
