/** Downloads all selected games as one PGN file, in as many requests as the server's row limit requires. */

import { sendRequest } from "../core/api.js";
import { scheduleRender } from "../core/scheduler.js";
import { state } from "../core/state.js";
import { html, nothing } from "../lit.js";
import { formatNumber } from "../ui/format.js";
import { renderStatus } from "../ui/status.js";

/** @import { InfoResponse } from "../core/replies.js" */
/** @import { RequestState } from "../core/requests.js" */
/** @import { Selection } from "../query/selection.js" */

/** The server sorts at most this multiple of its row limit. More games are saved in index order. */
const MAX_SORTED_PAGE_COUNT = 10;

/**
 * @typedef {RequestState & { selection: { q: string, as?: string[] }, sort: string[], parts: Blob[],
 *   savedCount: number, totalCount?: number, controller: AbortController }} Download
 */

/** @type {Download | undefined} */
let download;

/** @param {Blob[]} parts */
function saveFile(parts) {
  const href = URL.createObjectURL(new Blob(parts, { type: "application/x-chess-pgn" }));
  Object.assign(document.createElement("a"), { href, download: "games.pgn" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Fetches the pages after those in `current.parts`. @param {Download} current */
async function fetchRemainingPages(current) {
  const { signal } = current.controller;
  /** @type {InfoResponse} */
  const { limits } = await (await sendRequest("info", undefined, signal)).json();
  /** @type {{ count: number }} */
  const { count } = await (await sendRequest("count", current.selection, signal)).json();
  const sort = count > MAX_SORTED_PAGE_COUNT * limits.rows ? [] : current.sort;
  current.totalCount = count;
  for (;;) {
    scheduleRender();
    const parameters = { ...current.selection, sort, skip: current.savedCount, limit: limits.rows };
    const response = await sendRequest("pgn", parameters, signal);
    current.parts.push(await response.blob());
    if (!response.headers.has("next-skip")) return;
    current.savedCount = Number(response.headers.get("next-skip"));
  }
}

/** Starts `current`, or resumes it after a failure. @param {Download} current */
async function runDownload(current) {
  download = Object.assign(current, { status: "loading", error: undefined });
  scheduleRender();
  try {
    await fetchRemainingPages(current);
    saveFile(current.parts);
    download = undefined;
  } catch (error) {
    Object.assign(current, { status: "failed", error });
  }
  scheduleRender();
}

/** @param {Selection} selection */
export function renderDownloadButton({ q, as, blockingRequest }) {
  const sort = state.sort ? [state.sort] : [];
  const startDownload = () =>
    runDownload({
      status: "loading",
      selection: { q, as },
      sort,
      parts: [],
      savedCount: 0,
      controller: new AbortController(),
    });
  const isDisabled = download?.status === "loading" || blockingRequest !== undefined;
  return html`<button id="download" ?disabled=${isDisabled} @click=${startDownload}>Download PGN</button>`;
}

export function renderDownloadStatus() {
  const current = download;
  if (!current) return nothing;
  const { savedCount, totalCount } = current;
  const progress = totalCount === undefined ? "" : ` ${formatNumber(savedCount)} of ${formatNumber(totalCount)} games`;
  const onCancel = () => {
    download = undefined;
    current.controller.abort();
  };
  const status = renderStatus(current, `Downloading…${progress}`, { onCancel, onRetry: () => runDownload(current) });
  return html`<div id="download-status">${status}</div>`;
}
