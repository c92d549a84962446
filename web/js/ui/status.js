/** The visible status of a request, with its Cancel and Retry buttons. */

import { formatError, isInvalidRequest, isQueryError } from "../core/api.js";
import { cancelPendingRequests, isPending, retryRequests } from "../core/requests.js";
import { html, nothing } from "../lit.js";
import { renderInlineCode } from "./controls.js";

/** @import { RequestState } from "../core/requests.js" */

/**
 * @param {RequestState} request @param {string} activity The text to display while `request` is loading.
 * @param {{ onCancel: () => void, onRetry: () => void }} handlers
 */
export function renderStatus(
  request,
  activity,
  handlers = { onCancel: cancelPendingRequests, onRetry: retryRequests },
) {
  const { status, error } = request;
  if (status === "done") return nothing;
  if (isPending(request)) {
    const text = status === "queued" ? "The server is busy. Trying again…" : activity;
    return html`<p class="status pending" role="status">
      <span>${text}</span><button class="cancel" @click=${handlers.onCancel}>Cancel</button>
    </p>`;
  }
  if (isQueryError(error)) return html`<p class="status"><span>The query has an error.</span></p>`;
  const message = status === "cancelled" ? "Cancelled." : renderInlineCode(formatError(error));
  const retryButton = html`<button class="retry" @click=${handlers.onRetry}>Retry</button>`;
  return html`<p class="status ${status}" role="alert">
    <span>${message}</span>${isInvalidRequest(error) ? nothing : retryButton}
  </p>`;
}

/**
 * Returns a function that renders the response of a request. Until there is one, it renders the status above the
 * previous content, which is dimmed and inert, so that the layout does not jump.
 * @param {string} activity
 */
export function createResponseView(activity) {
  /** @type {unknown} */
  let content = nothing;
  /** @template T @param {RequestState<T>} request @param {(data: T) => unknown} renderData */
  function renderResponse(request, renderData) {
    if (request.data !== undefined) content = renderData(request.data);
    return html`<div class="response" aria-busy=${isPending(request)}>
      ${renderStatus(request, activity)}
      <div ?inert=${request.data === undefined}>${content}</div>
    </div>`;
  }
  return renderResponse;
}
