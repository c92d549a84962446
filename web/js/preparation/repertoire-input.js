/** The input of a repertoire, by paste or upload. Its PGN is stored in the URL. */

import { useRequest } from "../core/requests.js";
import { scheduleRender } from "../core/scheduler.js";
import { pushState, state } from "../core/state.js";
import { html, nothing } from "../lit.js";
import { getElement, getInput } from "../ui/controls.js";
import { formatNumber } from "../ui/format.js";

/** A larger file is refused without reading it. */
const MAX_FILE_BYTES = 16 << 20;
/** Matches a tag pair, a comment or a NAG. */
const ANNOTATION_REGEX = /^[ \t]*\[\w+ .*\][ \t]*$|\{[^}]*\}?|;.*|\$\d+/gm;

let errorMessage = "";

/** @param {string} message */
function setErrorMessage(message) {
  errorMessage = message;
  scheduleRender();
}

/** Removes what does not affect the lines. One tag remains, to separate the games. @param {string} pgn */
const stripAnnotations = (pgn) =>
  pgn
    .replace(ANNOTATION_REGEX, (token) => {
      if (/^\s*\[(FEN|Variant) /.test(token)) return token;
      return /^\s*\[Event /.test(token) ? '[Event "?"]' : " ";
    })
    .replace(/\s+/g, (space) => (/[\r\n]/.test(space) ? "\n" : " "));

/** @param {string} text */
const getByteCount = (text) => new TextEncoder().encode(JSON.stringify(text)).length;

/** @param {string} pgn @param {number} maxBytes */
function setRepertoire(pgn, maxBytes) {
  const repertoire = getByteCount(pgn) > maxBytes / 2 ? stripAnnotations(pgn) : pgn;
  if (getByteCount(repertoire) > maxBytes) {
    return setErrorMessage(`The moves exceed the server's limit of ${formatNumber(maxBytes)} bytes. Split the file.`);
  }
  setErrorMessage("");
  pushState({ repertoire: repertoire.trim() });
}

/** `FileReader` detects UTF-16 by its byte order mark. @param {HTMLInputElement} input @param {number} maxBytes */
function readRepertoireFile(input, maxBytes) {
  const file = input.files?.[0];
  if (!file) return;
  input.value = "";
  if (file.size > MAX_FILE_BYTES) return setErrorMessage(`${file.name} exceeds ${MAX_FILE_BYTES >> 20} MiB.`);
  const reader = new FileReader();
  reader.onload = () => setRepertoire(String(reader.result), maxBytes);
  reader.onerror = () => setErrorMessage(`${file.name} cannot be read.`);
  reader.readAsText(file);
}

export function renderRepertoireInput() {
  const maxBytes = useRequest("info").data?.limits.body ?? MAX_FILE_BYTES;
  const submitText = () => setRepertoire(/** @type {HTMLTextAreaElement} */ (getElement("repertoire")).value, maxBytes);
  const handleFile = (/** @type {Event} */ event) => readRepertoireFile(getInput(event), maxBytes);
  return html`<div class="field">
      <label for="repertoire">Your repertoire as PGN. Every game and every variation is a line.</label>
      <textarea id="repertoire" rows="3" spellcheck="false" autocapitalize="off" .value=${state.repertoire}
        placeholder="1. e4 e5 (1... c5 2. Nf3) (1... e6 2. d4) 2. Nf3 Nc6 3. Bb5"></textarea>
    </div>
    <div class="toolbar">
      <button id="compare" class="fix" @click=${submitText}>Compare with the games</button>
      <button id="upload" @click=${() => getElement("repertoire-file").click()}>Upload a PGN file</button>
      <input id="repertoire-file" type="file" accept=".pgn,.txt" hidden @change=${handleFile} />
    </div>
    ${errorMessage ? html`<p class="status failed" role="alert">${errorMessage}</p>` : nothing}`;
}
