/** Schedules renders. The whole page is rendered from the state and the requests whenever either changes. */

let renderPage = () => {};
let isScheduled = false;
/** @type {(() => void)[]} */
const effects = [];

/** Renders the page in a microtask, once for any number of calls. */
export function scheduleRender() {
  if (isScheduled) return;
  isScheduled = true;
  queueMicrotask(() => {
    isScheduled = false;
    renderPage();
    for (const effect of effects.splice(0)) effect();
  });
}

/** Runs `effect` after the current or next render has updated the DOM. @param {() => void} effect */
export const runAfterRender = (effect) => void effects.push(effect);

/** @param {() => void} renderer */
export function startRendering(renderer) {
  renderPage = renderer;
  scheduleRender();
}
