/** The vendored parts of lit-html. lit.d.ts has their types. */

export { html, nothing, render, svg } from "../vendor/lit-html/lit-html.js";
export { live } from "../vendor/lit-html/directives/live.js";
